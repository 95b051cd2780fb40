// What reports say about threads that follow a hand-written schedule.
#pragma once

#include "explorer/worker/symboliser.hpp"
#include "runtime/host/schedulers.hpp"

namespace heddle {

/// What an `Action::Schedule` does. Empty for one that the user need not see.
std::string describeHandOver(const ThreadView& thread, const Operation& operation, Value read,
                             const Outcome& outcome);

/// Adds each thread's status and line where a scheduler is stuck or misused, and a hint to a data race.
void addSchedulerNotes(Symboliser& symboliser, const Fault& fault, Violation& violation);

}  // namespace heddle
