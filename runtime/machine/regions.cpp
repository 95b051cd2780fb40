#include "runtime/machine/regions.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "runtime/arch/x86_64/thread_storage.hpp"
#include "runtime/machine/contexts.hpp"
#include "runtime/machine/faults.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/machine/pool.hpp"
#include "runtime/vocabulary/vector_clock.hpp"

namespace heddle {
namespace {

// A region is a heap, a guard, a stack, and thread-local storage.
constexpr std::uintptr_t kRegionBytes = std::uintptr_t{1} << 30;
constexpr std::uintptr_t kFirstRegion = 0x2000'0000'0000;
constexpr std::uintptr_t kRegions = (kArena.end - kFirstRegion) / kRegionBytes;
constexpr std::uintptr_t kRootChildRegions = kRegions / 4;
constexpr std::uintptr_t kHeapBytes = kRegionBytes / 2;
constexpr std::uintptr_t kRootHeapBytes = kRegionBytes * 64;
constexpr std::uintptr_t kStorageBytes = kRegionBytes / 8;
constexpr std::uintptr_t kPoolBytes = std::uintptr_t{4} << 30;
/// So much is mapped past a heap's top, so that a small overflow does the same whatever ran before.
constexpr std::uintptr_t kSlackBytes = std::uintptr_t{32} << 10;

/// So many stacks stay mapped for the next execution.
constexpr std::size_t kKeptStacks = 128;
constexpr std::size_t kMaxThreads = kRegions / 2;
static_assert(kMaxThreads < ClockNode::kMaxThreads);

std::size_t mappedStacks = 0;
std::vector<Thread*> threadsByToken;
/// In the same order: where the mapped part of each one's heap ends.
std::vector<std::uintptr_t> mappedHeapEnds;
std::unordered_map<std::uintptr_t, Thread*> threadsByRegion;

bool tryMapAt(Range range) {
  const OutsideTest outside;
  if (mmap(pointerTo(range.begin), range.size(), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    return false;
  }
  madvise(pointerTo(range.begin), range.size(), MADV_NOHUGEPAGE);
  return true;
}

void mapForThread(Range range) {
  if (!tryMapAt(range)) lackAddressSpace("a thread's stack");
}

/// Extends the mapped start of `whole` from `mappedEnd` to cover `end`, and further so that it is seldom
/// called. Returns the new end, or 0.
std::uintptr_t extendMapping(Range whole, std::uintptr_t mappedEnd, std::uintptr_t end) {
  const std::uintptr_t ahead = kSlackBytes + (mappedEnd - alignDown(whole.begin, kPageBytes)) / 4;
  const Range added{mappedEnd, std::min(alignUp(end + ahead, kPageBytes), whole.end)};
  return added.size() == 0 || tryMapAt(added) ? added.end : 0;
}

Thread& makeThread(std::uintptr_t index, std::uint64_t pathHash) {
  auto* thread = new Thread;
  const std::uintptr_t base = kFirstRegion + index * kRegionBytes;
  thread->pathHash = pathHash;
  thread->region = {base, base + kRegionBytes};
  thread->heap = {index == 0 ? base - kRootHeapBytes : base, base + kHeapBytes};
  mappedHeapEnds.push_back(thread->heap.begin);
  // Staggering keeps the threads' hot lines out of each other's cache sets.
  thread->heap.begin += pathHash % 32 * 64;
  thread->heapTop = thread->heapFloor = thread->heap.begin;
  thread->visitTable = new std::uint64_t[Thread::kMaxVisits];
  threadsByToken.push_back(thread);
  ++machine.discoveries;
  thread->token = static_cast<std::uint32_t>(threadsByToken.size());
  threadsByRegion[index] = thread;
  return *thread;
}

/// With room for a real thread to start in.
Range storageOf(const Thread& thread) {
  static const std::size_t size = alignUp(threadLocalBytes() + (std::size_t{256} << 10), kPageBytes);
  if (size > kStorageBytes) giveUp("the test has more than 128 MB of thread-local variables");
  return {thread.region.end - size, thread.region.end};
}

/// It lies in the region of the checker, which borrows the storage of each rule's owner.
const ThreadStorage& modelStorage() {
  static const ThreadStorage model = [] {
    mapForThread(storageOf(checkerThread()));
    return ThreadStorage(storageOf(checkerThread()));
  }();
  return model;
}

Range pagesOf(Range range) { return {range.begin, alignUp(range.end, kPageBytes)}; }

}  // namespace

void* reserveAddresses(std::size_t bytes) {
  const OutsideTest outside;
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) lackAddressSpace("Heddle's records");
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

void lackAddressSpace(const char* purpose) {
  running = &outsideThread;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  std::string message = fmt::format("the system refused address space for {}", purpose);
  if (limit.rlim_cur != RLIM_INFINITY)
    message += fmt::format(": raise ulimit -v, which is {}, or make the test smaller", limit.rlim_cur / 1024);
  giveUp(message);
}

// The pools lie after the arena, where the kernel puts nothing of its own accord.
std::size_t growPool(void*& data, std::size_t mapped, std::size_t bytes) {
  static std::uintptr_t nextPool = kArena.end;
  if (bytes >= kPoolBytes) giveUp("one execution needs more than 4 GB of records: make the test smaller");
  if (data == nullptr) data = pointerTo(std::exchange(nextPool, nextPool + kPoolBytes));
  const Range pool{addressOf(data), addressOf(data) + kPoolBytes};
  const std::uintptr_t end =
      extendMapping(pool, pool.begin + alignUp(mapped, kPageBytes), pool.begin + bytes);
  if (end == 0) lackAddressSpace("Heddle's records");
  return end - pool.begin;
}

bool mapHeap(const Thread& thread, std::uintptr_t end) {
  std::uintptr_t& mappedEnd = mappedHeapEnds[thread.token - 1];
  if (end + kSlackBytes <= mappedEnd) [[likely]]
    return true;
  const std::uintptr_t newEnd = extendMapping(thread.heap, mappedEnd, end + kSlackBytes);
  if (newEnd != 0) mappedEnd = newEnd;
  return newEnd != 0;
}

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
  if (threadsByToken.size() > kMaxThreads) giveUp("the test starts more than 16000 threads");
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
  const std::uintptr_t top = thread.region.end - kStorageBytes - kPageBytes;
  thread.stack = {top - alignUp(stackBytes, kPageBytes) - kPageBytes, top};
  thread.stack.end -= thread.pathHash / 32 % 64 * 64;
  if (&thread != &checkerThread()) thread.threadPointer = modelStorage().threadPointerIn(storageOf(thread));
}

void mapStack(Thread& thread) {
  const OutsideTest outside;
  mapForThread(pagesOf(ownStackOf(thread)));
  thread.isMapped = true;
  ++mappedStacks;
  if (&thread == &checkerThread()) return;
  mapForThread(storageOf(thread));
  modelStorage().copyTo(storageOf(thread));
}

Thread* stackOwnerAt(std::uintptr_t address) {
  const auto found = threadsByRegion.find((address - kFirstRegion) / kRegionBytes);
  return found != threadsByRegion.end() && address >= found->second->heap.end ? found->second : nullptr;
}

bool mapStackAt(std::uintptr_t address) {
  Thread* owner = stackOwnerAt(address);
  if (owner == nullptr || owner->isMapped || owner->threadPointer == 0) return false;
  if (!owner->stack.contains(address) && !storageOf(*owner).contains(address)) return false;
  mapStack(*owner);
  return true;
}

void releaseStack(Thread& thread) {
  if (mappedStacks <= kKeptStacks || !thread.isMapped || modules.journalsThreadLocals) return;
  ThreadStorage::discard(thread.threadPointer);
  const std::uintptr_t begin = ownStackOf(thread).begin;
  munmap(pointerTo(begin), thread.region.end - begin);
  thread.isMapped = false;
  --mappedStacks;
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
