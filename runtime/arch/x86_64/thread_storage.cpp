#include "runtime/arch/x86_64/thread_storage.hpp"

#include <linux/futex.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "runtime/machine/faults.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {
namespace {

/// The control block's second word points to the dynamic thread vector, past an entry that holds its length.
constexpr std::size_t kVectorOffset = 8;
constexpr std::size_t kVectorEntryBytes = 16;

std::uintptr_t vectorOf(std::uintptr_t threadPointer) {
  return wordAt(threadPointer + kVectorOffset) - kVectorEntryBytes;
}

// Not through the C library, which is hooked and would touch the storage that is being copied.
void callKernel(long number, void* word = nullptr, long operation = 0, long value = 0) {
  asm volatile("xor %%r10d, %%r10d; syscall"
               : "+a"(number)
               : "D"(word), "S"(operation), "d"(value)
               : "rcx", "r10", "r11", "memory");
}

void* parkForever(void* parked) {
  // Gives the thread its cache, which each copy would otherwise make and lose.
  void* volatile block = std::malloc(1);
  std::free(block);
  static_cast<std::atomic<int>*>(parked)->store(1);
  callKernel(SYS_futex, parked, FUTEX_WAKE_PRIVATE, 1);
  for (;;) callKernel(SYS_pause);
}

}  // namespace

ThreadStorage::ThreadStorage(Range memory) : memory_(memory) {
  // A second arena would reserve 64 MB.
  mallopt(M_ARENA_MAX, 1);
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, pointerTo(memory.begin), memory.size());
  pthread_attr_setsigmask_np(&attributes, &all);
  std::atomic<int> parked{0};
  if (pthread_create(&threadPointer_, &attributes, parkForever, &parked) != 0)
    giveUp("the system refused another thread");
  pthread_attr_destroy(&attributes);
  while (parked.load() == 0) callKernel(SYS_futex, &parked, FUTEX_WAIT_PRIVATE, 0);
  lowestVariable_ = alignDown(threadPointer_ - threadLocalBytes(), 8);
}

void ThreadStorage::copyTo(Range memory) const {
  const auto copy = [&](Range from, std::uintptr_t to) {
    for (std::size_t offset = 0; offset < from.size(); offset += 8) {
      const std::uint64_t word = wordAt(from.begin + offset);
      if (word != 0)
        wordAt(to + offset) = memory_.contains(word) ? word - memory_.begin + memory.begin : word;
    }
  };
  copy({lowestVariable_, memory_.end}, lowestVariable_ - memory_.begin + memory.begin);

  // The loader may reallocate the vector.
  const std::uintptr_t vector = vectorOf(threadPointer_);
  const std::size_t bytes = (wordAt(vector) + 2) * kVectorEntryBytes;
  const std::uintptr_t own = addressOf(std::calloc(1, bytes));
  if (own == 0) giveUp("the system refused memory for a thread");
  copy({vector, vector + bytes}, own);
  wordAt(threadPointerIn(memory) + kVectorOffset) = own + kVectorEntryBytes;
}

void ThreadStorage::discard(std::uintptr_t threadPointer) { std::free(pointerTo(vectorOf(threadPointer))); }

}  // namespace heddle
