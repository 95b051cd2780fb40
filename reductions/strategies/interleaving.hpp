// What the searches that run one interleaving at a time have in common.
#pragma once

#include <algorithm>

#include "reductions/execution.hpp"

namespace heddle {

struct Move {
  Decision decision;
  Cause cause = Cause::Ordinary;
  bool stale = false;  ///< Reads an older write than the newest, or is placed before one.
};

/// Calls `visit(Move)` for each way in which the thread can go on, the ordinary one first.
template <typename Visit>
void forEachMoveOf(Execution& execution, const ThreadView& thread, Visit visit) {
  const Pending pending = execution.pending(thread);
  const Decision newest = execution.newest(pending);
  forEachMove(execution.graph(), execution.semantics(), pending, execution.model() == Model::Sc,
              [&](std::uint32_t source, std::uint32_t variant, const Outcome& outcome) {
                Move move{newest, outcome.cause, source != newest.source};
                move.decision.source = source;
                move.decision.variant = variant;
                visit(move);
              });
}

/// Whether the thread can run and, if it spins, something that it reads has changed.
inline bool hasWork(Execution& execution, const ThreadView& thread) {
  if (!execution.canRun(thread)) return false;
  const Iteration* iteration = execution.stutters().stopping(thread);
  return iteration == nullptr || !execution.stutters().isCurrent(*iteration);
}

/// Whether the thread is at a lock or a semaphore that it could only wait for until its deadline.
inline bool wouldTimeOut(const Execution& execution, const ThreadView& thread) {
  const Operation& operation = *thread.pending;
  return operation.kind == OpKind::Update &&
         operation.outcome(execution.program().load(thread.location), 0).cause == Cause::TimeOut;
}

/// Whether another thread could go on without more laps of a cut loop: by taking a lock that the loop lets go
/// of in each, or, once the loop has had a fair chance to wake it, by timing out. The search has those runs
/// too.
inline bool holdsUpAnother(Execution& execution, const ThreadView& cut) {
  constexpr std::uint32_t kLapsToWake = 256;
  const Iteration& iteration = *execution.stopping(cut);
  return nullptr != execution.findLiveThread([&](const ThreadView& other) {
    if (other.status != Status::Ready || execution.canRun(other)) return false;
    if (sleepsWithDeadline(other)) return cut.repeat.laps > execution.stutters().lapsBeforeCut + kLapsToWake;
    const Action action = other.pending->action;
    return (action == Action::Lock || action == Action::LockShared || action == Action::Relock) &&
           execution.stutters().writesTo(iteration, other.location);
  });
}

/// A loop that was cut may end by itself. This is the one to follow if nothing else is left to run, or null.
inline ThreadView* cutLoopToFollow(Execution& execution) {
  if (execution.hasStoppedThread()) return nullptr;
  ThreadView* cut = nullptr;
  for (ThreadView* thread : execution.remainingThreads()) {
    const Iteration* iteration = execution.stopping(*thread);
    if (iteration == nullptr) continue;
    if (!execution.stutters().isCurrent(*iteration)) return nullptr;
    if (iteration->isCut && execution.canRun(*thread)) cut = thread;
  }
  return cut != nullptr && !holdsUpAnother(execution, *cut) && !execution.program().hasLockCycle() ? cut
                                                                                                   : nullptr;
}

/// Calls `visit(ThreadView&)` for each thread that waits to end the program, unless one has been stopped.
template <typename Visit>
void forEachExitingThread(const Execution& execution, Visit visit) {
  if (execution.hasStoppedThread()) return;
  for (ThreadView* thread : execution.remainingThreads()) {
    if (thread->live() && thread->pending->kind == OpKind::Exit) visit(*thread);
  }
}

/// The next thread under the fixed schedule of a direct run, or null. Its move is the ordinary one.
/// Unless `timeMayPass`, it is one that has work: no plan could say that a wait was made to expire.
ThreadView* pickByDefault(Execution& execution, bool timeMayPass = true);

}  // namespace heddle
