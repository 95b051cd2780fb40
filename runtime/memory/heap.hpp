// The test's heap: an arena for each thread, in which no address is used twice in an execution.
#pragma once

#include <new>

#include "runtime/machine/machine.hpp"

namespace heddle {

struct alignas(8) HeapBlock {
  // Journaled as one word.
  std::uint32_t freedAt;  ///< A trace; 0 while the block lives.
  EventId freedIn;
  Range range;
  std::uint32_t allocatedAt;
  ThreadId allocatedBy;
  ThreadId freedBy;
};

/// In order of allocation.
extern Pool<HeapBlock> heapBlocks;
/// Call chains: each is its length, then its return addresses.
extern Pool<std::uintptr_t> traces;

/// The running thread's call chain, by frame pointers. Never 0.
std::uint32_t saveTrace();
Backtrace loadTrace(std::uint32_t trace);

/// Zeroed. Null if the thread's arena can't hold it.
void* allocate(std::size_t size, std::size_t alignment = 16);
void release(void* pointer);
/// Fails the thread unless `pointer` is the start of a live block.
std::size_t sizeOfBlock(const void* pointer);

/// Memory for the runtime's own state that checkpoints restore. It is never freed, and is a root for leaks.
void* allocateInternal(std::size_t size);
template <typename T>
T* makeInternal(const T& value) {
  return new (allocateInternal(sizeof(T))) T(value);
}

/// Where the block that holds `address` was allocated, and freed.
std::vector<Remark> describeBlock(std::uintptr_t address);

/// Fails the running thread if a block is unreachable. Its own stack counts only if `ownStack` is set.
void checkForLeaks(bool ownStack);

inline constexpr std::uint32_t kInternalBlock = ~std::uint32_t{0};

}  // namespace heddle
