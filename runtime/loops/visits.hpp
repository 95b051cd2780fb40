// Notices a thread that is back at the same place in the same state.
//
// Lemma (back-off): a local that only decides how long the thread pauses, yields or sleeps is not state.
// None of those orders anything, so the thread has the same futures whatever its value. What the thread reads
// on its way to a longer pause may still race, and under `--patience` a pause may grow long; see
// reductions/loops/slow_paths.hpp. Under a bound on preemptions a yield makes a switch free, so it does not
// hold.
#pragma once

#include <functional>

#include "runtime/machine/machine.hpp"

namespace heddle {

/// The records of visits. Those before `visitsFrozen` belong to a checkpoint, and are never changed.
extern Pool<std::uint64_t> visitWords;
extern std::uint32_t visitsFrozen;

/// Names the place of the thread's call, in every process.
std::uint32_t callSite(const Thread& thread);

/// Sets `thread.repeat`, and remembers this visit. In a state search it never finds the same state.
void visitLoopPoint(Thread& thread, const Operation& operation);

/// Whether `visitLoopPoint` would find the same state. It does not remember this visit.
bool isAsAtLastVisit(Thread& thread, const Operation& operation);

/// Whether a live register or a live word of the thread's stack has a value that `matches`.
bool holdsLiveValue(const Thread& thread, const std::function<bool(std::int64_t)>& matches);

/// See `DeadValues::liveMasks`.
std::span<const std::uint64_t> liveMasksOf(const Thread& thread);

/// See `Program::discardsResult`.
bool discardsResult(const Thread& thread);
/// The same for an operation that the running thread is about to perform.
bool discardsResultOf(const Operation& operation);
/// See `Program::onlyTestsForOne`.
bool onlyTestsForOne(const Thread& thread);

/// See `DeadValues::isSectionInSight`.
bool isSectionInSight(const Thread& thread);

/// See `DeadValues::spinCounter`.
const void* spinCounterOf(const Thread& thread);

/// Whether a thread that reads the clock is as it was when it last did so here, but for the `readings` in its
/// progress, and for time stamps that are later by `shift`. It remembers this visit.
bool onlyTimeHasPassed(Thread& thread, std::uint32_t readings, std::int64_t shift);

}  // namespace heddle
