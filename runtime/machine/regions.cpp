#include "runtime/machine/regions.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <unordered_map>

#include "runtime/machine/faults.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/pool.hpp"

namespace heddle {
namespace {

// A region is a heap, a guard, a stack, and the stack of the real thread that lends its TLS.
constexpr std::uintptr_t kRegionBytes = std::uintptr_t{1} << 30;
constexpr std::uintptr_t kFirstRegion = 0x2000'0000'0000;
constexpr std::uintptr_t kRegions = (kArena.end - kFirstRegion) / kRegionBytes;
constexpr std::uintptr_t kRootChildRegions = kRegions / 4;
constexpr std::uintptr_t kHeapBytes = kRegionBytes / 2;
constexpr std::uintptr_t kRootHeapBytes = kRegionBytes * 64;
constexpr std::uintptr_t kCarrierBytes = kRegionBytes / 8;

std::vector<Thread*> threadsByToken;
std::unordered_map<std::uintptr_t, Thread*> threadsByRegion;

void mapAt(Range range) {
  if (mmap(pointerTo(range.begin), range.size(), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    giveUp("the system refused address space for a thread's stack or heap");
  }
  madvise(pointerTo(range.begin), range.size(), MADV_NOHUGEPAGE);
}

Thread& makeThread(std::uintptr_t index, std::uint64_t pathHash) {
  auto* thread = new Thread;
  const std::uintptr_t base = kFirstRegion + index * kRegionBytes;
  thread->pathHash = pathHash;
  thread->region = {base, base + kRegionBytes};
  thread->heap = {index == 0 ? base - kRootHeapBytes : base, base + kHeapBytes};
  mapAt(thread->heap);
  // Staggering keeps the threads' hot lines out of each other's cache sets.
  thread->heap.begin += pathHash % 32 * 64;
  thread->heapTop = thread->heapFloor = thread->heap.begin;
  thread->visitTable = new std::uint64_t[Thread::kMaxVisits];
  threadsByToken.push_back(thread);
  thread->token = static_cast<std::uint32_t>(threadsByToken.size());
  threadsByRegion[index] = thread;
  return *thread;
}

// A parked thread touches none of its thread-local storage, which the fiber then has to itself.
void* parkForever(void* parked) {
  static_cast<std::atomic<bool>*>(parked)->store(true);
  for (;;) {
    long call = 34;  // pause
    asm volatile("syscall" : "+a"(call) : : "rcx", "r11", "memory");
  }
}

std::uintptr_t startCarrier(const Thread& thread) {
  const std::size_t size = alignUp(threadLocalBytes() + (std::size_t{256} << 10), kPageBytes);
  if (size > kCarrierBytes) giveUp("the test has more than 128 MB of thread-local variables");
  const Range stack{thread.region.end - size, thread.region.end};
  mapAt(stack);
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, pointerTo(stack.begin), size);
  pthread_attr_setsigmask_np(&attributes, &all);
  std::atomic<bool> parked{false};
  pthread_t handle = 0;
  if (pthread_create(&handle, &attributes, parkForever, &parked) != 0) {
    giveUp("the system refused another thread");
  }
  pthread_attr_destroy(&attributes);
  while (!parked.load()) sched_yield();
  return handle;
}

}  // namespace

void* reserveAddresses(std::size_t bytes) {
  const OutsideTest outside;
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) giveUp("the system refused address space for Heddle's records");
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

void poolExhausted() { giveUp("one execution needs more than 4 GB of records: make the test smaller"); }

Thread& rootThread() {
  static Thread& root = makeThread(0, 0);
  return root;
}

Thread& checkerThread() {
  static Thread& checker = makeThread(1, 1);
  return checker;
}

Thread& childThread(Thread& parent, std::uint32_t ordinal) {
  if (ordinal < parent.offspring.size()) return *parent.offspring[ordinal];
  if (threadsByToken.size() > kRegions / 2) giveUp("the test starts more than 16000 threads");
  const std::uint64_t pathHash = mix(parent.pathHash, ordinal + 2);
  std::uintptr_t index = ordinal + 2;
  if (parent.parent != nullptr || index >= kRootChildRegions) {
    std::uint64_t probe = pathHash;
    do {
      index = kRootChildRegions + probe++ % (kRegions - kRootChildRegions);
    } while (threadsByRegion.contains(index));
  }
  Thread& child = makeThread(index, pathHash);
  child.parent = &parent;
  child.ordinal = ordinal;
  parent.offspring.push_back(&child);
  return child;
}

Thread* threadWithToken(std::uint32_t token) {
  return token - 1 < threadsByToken.size() ? threadsByToken[token - 1] : nullptr;
}

Thread* threadWithHandle(std::uintptr_t handle) {
  static std::array<Thread*, 64> recent{};
  const std::uintptr_t index = (handle - kFirstRegion) / kRegionBytes;
  Thread*& cached = recent[index % recent.size()];
  if (cached != nullptr && cached->threadPointer == handle) return cached;
  const auto found = threadsByRegion.find(index);
  if (found == threadsByRegion.end() || found->second->threadPointer != handle) return nullptr;
  return cached = found->second;
}

void furnish(Thread& thread, std::size_t stackBytes) {
  if (stackBytes > kRegionBytes / 4) giveUp("a stack can be at most 256 MB");
  const std::uintptr_t top = thread.region.end - kCarrierBytes - kPageBytes;
  thread.stack = {top - alignUp(stackBytes, kPageBytes) - kPageBytes, top};
  mapAt(thread.stack);
  thread.stack.end -= thread.pathHash / 32 % 64 * 64;
  if (&thread != &checkerThread()) thread.threadPointer = startCarrier(thread);
}

bool precedes(const Thread* first, const Thread* second) {
  const auto path = [](const Thread* thread) {
    std::vector<std::uint32_t> ordinals;
    for (; thread->parent != nullptr; thread = thread->parent) ordinals.push_back(thread->ordinal);
    std::reverse(ordinals.begin(), ordinals.end());
    return ordinals;
  };
  return path(first) < path(second);
}

}  // namespace heddle
