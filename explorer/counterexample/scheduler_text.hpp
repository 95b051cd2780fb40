// What reports say about threads that follow a hand-written schedule.
#pragma once

#include "reductions/execution.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {

/// What the thread's own code waits for or is about to do, whatever stands in for that.
const Operation& ownOperation(const Thread& thread);

/// Whether it is a scheduler's thread that waits only to be let go.
bool waitsForTurn(const Thread& thread);

/// What an `Action::Schedule` does. Empty for one that the user need not see.
std::string describeHandOver(const Thread& thread, const Operation& operation, Value read,
                             const Outcome& outcome);
/// What a thread waits for in such an operation.
std::string describeHandOverWait(const Thread& thread, const Operation& operation);

/// Adds each thread's status and line where a scheduler is stuck or misused, and a hint to a data race.
void addSchedulerNotes(Symboliser& symboliser, const Fault& fault, Violation& violation);

}  // namespace heddle
