// Stacks of the test's own making.
//
// The memory that the test gives for one is only its name: the context runs on a stack of Heddle's, which has
// room for the hooks, and of which only the live part is saved. `Thread::stack` is the one that the thread is
// on.
#pragma once

#include <cfenv>
#include <deque>

#include "runtime/machine/thread.hpp"

namespace heddle {

/// One for each stack that a thread has ever left or made, for the life of the process.
struct Context {
  Range stack;
  std::uintptr_t givenTop = 0;  ///< 0 for a thread's own stack.
  // These are journaled.
  CallState call;            ///< Where it waits. The stack pointer is 0 while it runs, or does not exist.
  std::uint64_t digest = 0;  ///< Of its live state while it waits.
  femode_t floatingPoint{};

  [[nodiscard]] bool isSuspended() const { return call.stackPointer != 0; }
  [[nodiscard]] Range liveStack() const { return {call.stackPointer, stack.end}; }
};

extern std::deque<Context> contexts;

/// The context that stands for the test's stack with this end. What was on it is forgotten.
Context& makeContext(std::uintptr_t givenTop);
/// Has a new context wait at this call, which its maker has laid out on its stack.
void suspendAt(Context& context, const CallState& call);

/// The one that the thread began on, even if it is on another now.
Range ownStackOf(const Thread& thread);

enum class Departure : bool { Suspends, Ends };

/// Call right before the running thread jumps from its saved call to this stack pointer. Returns the call at
/// which that stack was left, unless the thread is already on it.
CallState switchStacks(std::uintptr_t stackPointer, Departure departure = Departure::Suspends);

[[noreturn]] void refuseUnknownStack();

}  // namespace heddle
