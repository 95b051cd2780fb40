// The test's heap: an arena for each thread, in which only `--reuse` uses an address twice in an execution.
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

struct Allocation {
  std::size_t size = 0;
  std::size_t alignment = 16;
  bool zeroed = true;
  /// The code that asks for it. If it is given, allocating counts as a write of the block.
  std::uintptr_t pc = 0;
  std::uintptr_t reused = 0;  ///< The address of a freed block that it takes, as from `takeAddress`.
};

/// Null if the thread's arena can't hold it.
void* allocate(const Allocation& request);
inline void* allocate(std::size_t size, std::size_t alignment = 16) { return allocate({size, alignment}); }
void release(void* pointer);
/// Fails the thread unless `pointer` is the start of a live block.
std::size_t sizeOfBlock(const void* pointer);

/// Memory for the runtime's own state that checkpoints restore. It is never freed, and is a root for leaks.
void* allocateInternal(std::size_t size);
template <typename T>
T* makeInternal(const T& value) {
  return new (allocateInternal(sizeof(T))) T(value);
}

/// While it lasts, the blocks that the C library allocates on the running thread are the test's.
class LentHeap {
 public:
  /// `frame` is the frame pointer of the function that calls the library; or 0, to suspend an outer loan.
  explicit LentHeap(std::uintptr_t frame);
  LentHeap(const LentHeap&) = delete;
  LentHeap& operator=(const LentHeap&) = delete;
  ~LentHeap();

  /// Of the running thread's loan, or 0.
  static std::uintptr_t frame();

 private:
  std::uintptr_t outer_;
};

/// The block that holds `address`, or else the one that is closest to it.
Range nearestBlock(std::uintptr_t address);
/// Where the block that holds `address` was allocated, and freed.
std::vector<Remark> describeBlock(std::uintptr_t address);

/// Fails the running thread if a block is unreachable. Its own stack counts only if `ownStack` is set.
void checkForLeaks(bool ownStack);

inline constexpr std::uint32_t kInternalBlock = ~std::uint32_t{0};

}  // namespace heddle
