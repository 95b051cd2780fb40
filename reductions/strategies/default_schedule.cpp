// A thread runs until it blocks, spins or yields; then the next in order does. Time-outs come last.
#include <algorithm>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

/// A thread that has run this long at a stretch lets the others have a turn.
constexpr EventId kLongestTurn = 1024;

/// A scheduler and the thread whose turn it is go before those that were let go without waiting.
ThreadView* pickScheduled(Execution& execution) {
  const auto proceeds = [&](const ThreadView& thread) { return execution.program().runsUnscheduled(thread); };
  if (proceeds(execution.current()) || execution.findLiveThread(proceeds) == nullptr) return nullptr;
  return execution.findLiveThread(
      [&](const ThreadView& thread) {
        return !proceeds(thread) && hasWork(execution, thread) && !wouldTimeOut(execution, thread);
      },
      execution.current().id);
}

}  // namespace

ThreadView* pickByDefault(Execution& execution, bool timeMayPass) {
  if (execution.status().exited) return nullptr;
  ThreadView& current = execution.current();
  if (execution.midStep() && execution.canRun(current)) return &current;
  const Action last = execution.trail().details[execution.size()].action;
  const bool yields = last == Action::Yield || current.events % kLongestTurn == kLongestTurn - 1;
  if (ThreadView* scheduled = execution.view().cooperative && !yields ? pickScheduled(execution) : nullptr)
    return scheduled;
  ThreadView* fallback = nullptr;
  const auto goesOn = [&](ThreadView& thread) {
    const bool works = hasWork(execution, thread);
    if (works && !wouldTimeOut(execution, thread)) return true;
    const Iteration* iteration = execution.stutters().stopping(thread);
    const bool mayEnd =
        iteration != nullptr && (iteration->isCut || iteration->isVoluntary) && execution.canRun(thread);
    const bool mayExpire = sleepsWithDeadline(thread) || execution.program().pollsWithDeadline(thread);
    if (fallback == nullptr && (works || (timeMayPass && (mayEnd || mayExpire)))) fallback = &thread;
    return false;
  };
  if (ThreadView* next = execution.findLiveThread(goesOn, current.id + (yields ? 1 : 0))) return next;
  if (fallback != nullptr && execution.stutters().sawLockCycle() && execution.stopping(*fallback) != nullptr)
    return nullptr;
  if (fallback != nullptr) execution.program().expire(*fallback);
  return fallback;
}

}  // namespace heddle
