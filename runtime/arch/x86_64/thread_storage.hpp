// Thread-local storage for fibers: copies of what the C library has set up for one real thread.
//
// The thread pointer addresses the thread's control block, and the variables lie below it (Drepper, "ELF
// Handling For Thread-Local Storage", variant II). The copies share that thread's id and its cache of malloc,
// which is safe since it is parked for good and they all run on one other.
#pragma once

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

class ThreadStorage {
 public:
  /// Starts the real thread in that memory.
  explicit ThreadStorage(Range memory);

  /// Each takes zeroed memory of the same size.
  [[nodiscard]] std::uintptr_t threadPointerIn(Range memory) const {
    return threadPointer_ - memory_.begin + memory.begin;
  }
  void copyTo(Range memory) const;
  /// Frees what a copy holds outside its memory.
  static void discard(std::uintptr_t threadPointer);

 private:
  Range memory_;
  std::uintptr_t threadPointer_ = 0;
  std::uintptr_t lowestVariable_ = 0;
};

}  // namespace heddle
