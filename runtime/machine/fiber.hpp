// The test's side of a switch point.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Whether the thread's state is compared with that at its previous visit, to notice a spin.
enum class LoopPoint : bool { No, Yes };

/// Waits until the host has the operation done. It must stay alive until then.
HEDDLE_SPANS_SWITCH Performed perform(const Operation& operation, LoopPoint loopPoint = LoopPoint::No);

/// What `perform` does for a thread with `isInterruptible` set. Defined with the kernel.
Performed performInterruptibly(const Operation& operation, LoopPoint loopPoint);

/// The same, past any hand-written schedule or explicit step.
HEDDLE_SPANS_SWITCH Performed performOnHost(const Operation& operation, LoopPoint loopPoint);

/// The same, with no check of the access.
Performed handToHost(const Operation& operation, LoopPoint loopPoint);

/// `stackOf`, for a thread of the test to call.
Backtrace stackOfOther(Thread& thread);

/// Never resumes the running thread.
[[noreturn]] void leave(Status status);

/// The new thread calls `body(argument)` and then `finishThread`.
Thread& spawn(void* (*body)(void*), void* argument);
/// Defined with the thread hooks: runs the thread's destructors and ends it.
[[noreturn]] void finishThread(void* result);

/// Makes the process's first thread the root, which may then allocate. Does nothing a second time.
void adoptRoot();
/// What the root's fiber runs.
void setProgram(void (*program)());

/// Lets the host choose the test now, if the root still runs alone. Otherwise it has done so.
void awaitTest();

/// Runs `body` on the checker's stack with `owner`'s thread-local storage. False if it was stopped.
bool runOnChecker(const Thread& owner, void (*body)(void*), void* argument);
bool inRule();
/// Evaluates one rule in the middle of the running thread's step.
void checkRulesNow(const void* rule);

}  // namespace heddle
