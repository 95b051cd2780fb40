// Tells a deadlock or a livelock from a run that merely went no further.
#include <algorithm>

#include "reductions/execution.hpp"
#include "reductions/loops/fair_cycles.hpp"

namespace heddle {

Ending Execution::ending() {
  if (status_.dropped) return Ending::Dropped;
  if (hasStoppedThread()) return Ending::Complete;
  if (stutters_.sawLockCycle()) return Ending::Deadlock;
  bool waits = false;
  bool spinning = false;
  bool inconclusive = false;
  bool mayVary = false;
  for (const ThreadView* thread : remainingThreads()) {
    if (!thread->live()) continue;
    const Iteration* iteration = stutters_.stopping(*thread);
    if (iteration == nullptr || (!status_.exited && !canRun(*thread))) {
      waits = true;
      inconclusive |= sleepsWithDeadline(*thread) || program_.remainingWait(*thread) != 0;
      continue;
    }
    if (!stutters_.isCurrent(*iteration) || iteration->isVoluntary) return Ending::Blocked;
    (program_.pollsToWait(*thread) ? waits : spinning) = true;
    inconclusive |= iteration->isCut || program_.pollsWithDeadline(*thread);
    mayVary |= iteration->mayVary();
    // With no checkpoint nothing can be tried, so a waiter may be let in by any write.
    inconclusive |= checkpoints_.empty() && mayUnblock(*iteration);
  }
  if (waits && program_.hasLockCycle()) return Ending::Deadlock;
  if (status_.exited || (!waits && !spinning)) return Ending::Complete;
  if (inconclusive || (mayVary && !checkpoints_.empty() && canLeaveLoops(*this))) return Ending::Blocked;
  return spinning ? Ending::Livelock : Ending::Deadlock;
}

bool Execution::mayUnblock(const Iteration& iteration) {
  return findLiveThread([&](const ThreadView& other) {
           return other.pending->blocking && !canRun(other) && stutters_.writesTo(iteration, other.location);
         }) != nullptr;
}

Fault Execution::standstill() {
  Fault fault = program_.describeStandstill([&](const ThreadView& thread) {
    return stutters_.stopping(thread) != nullptr && canRun(thread) && !program_.pollsToWait(thread);
  });
  fault.event = size();
  return fault;
}

}  // namespace heddle
