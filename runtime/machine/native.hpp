// A program that calls heddle::explore runs natively: on real threads, in real time, with every hook passing
// through. Each call is checked in copies of the process, whose root thread inherits the caller's memory.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

/// True from the start of such a program. `running` is then the stand-in, on every thread.
extern bool runsNatively;

/// What the root took over from the caller of heddle::explore.
struct Inheritance {
  bool taken = false;
  std::uint32_t blocks = 0;  ///< The first of `heapBlocks`. They are never leaks.
  std::vector<Range> data;   ///< The caller's stack and mappings.
  Backtrace frames;          ///< The caller's, which name its variables.
};
extern Inheritance inheritance;

/// Whether a module that was loaded with the program does.
bool callsExplore();
/// Sets `runsNatively`. A program that also has a hand-written schedule or a simulation needs the default
/// schedule for those, so only its workers run natively, up to their call.
void decideOnNativeRun();
/// Ends the native run. The caller must be the process's only thread, and stay below `stack` for good.
void inheritProcess(Range stack);

Performed performNatively(const Operation& operation);
/// The address of a copy, which lasts until the calling thread has named a few other values.
Value nativeValue(const void* bytes, std::size_t size);

// The test's own heap lies in the root's arena, so that checkpoints can take it over. It reuses addresses.
void* allocateNatively(std::size_t size, std::size_t alignment);
void releaseNatively(void* pointer);
/// False if the block has to move.
bool growNatively(void* pointer, std::size_t size);
std::size_t nativeSizeOf(const void* pointer);
/// Makes the live blocks the root's.
void inheritHeap();

/// Keeps track of the test's writable mappings.
void noteNativeMapping(Range range, bool isShared);
void forgetNativeMapping(Range range);

/// For state that the threads of a native run share. `fork` waits until it is free.
class NativeLock {
 public:
  NativeLock() { lock(); }
  NativeLock(const NativeLock&) = delete;
  NativeLock& operator=(const NativeLock&) = delete;
  ~NativeLock() { unlock(); }

  static void lock();
  static void unlock();
};

}  // namespace heddle
