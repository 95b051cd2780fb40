// `--switch-at explicit`: a step runs from one switchContext(), wait or spin to the next.
//
// Within a step every operation acts on memory at once, and counts as a plain access. The search sees only
// a lock that the step holds: that of its conflict class, if it has one. Two steps that race under those
// locks belong in one class, and the search starts again. Once no execution has such a race, steps of
// different classes commute, so the orders of the locks cover every schedule.
#pragma once

#include <set>

#include "runtime/machine/fiber.hpp"

namespace heddle {

Performed performInStep(const Operation& operation, LoopPoint loopPoint);
/// Called by a new thread, before any of its code.
void beginFirstStep();

/// A scheduler's thread starts not after the step that spawned it, but after one that calls this.
void startAfterStep(Thread* const& thread);

/// The running step races with the one in which `thread` ran `event`. Sets `ProgramState::conflicted`.
void noteConflict(ThreadId thread, EventId event);
/// Whether a later step has raced with what the thread did after `event`, which the graph does not show.
bool wasRacedSince(const Thread& thread, EventId event);
/// Those of this run, if it is `conflicted`.
const std::set<std::pair<StepKey, StepKey>>& conflictingSteps();
void uniteSteps(StepKey first, StepKey second);

/// What the thread has asked for, and waits for between two steps. Null if it does not wait.
const Operation* awaitedBetweenSteps(const Thread& thread);

}  // namespace heddle
