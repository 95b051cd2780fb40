// A thread runs until it blocks, spins or yields; then the next in order does. Time-outs come last.
#include <algorithm>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

/// A thread that has run this long at a stretch lets the others have a turn.
constexpr EventId kLongestTurn = 1024;

/// A scheduler and the thread whose turn it is go before those that were let go without waiting.
ThreadView* pickScheduled(Execution& execution) {
  const auto threads = execution.threads();
  const auto proceeds = [&](const ThreadView& thread) { return execution.program().runsUnscheduled(thread); };
  if (proceeds(execution.current()) ||
      std::ranges::none_of(threads, [&](ThreadView* one) { return proceeds(*one); }))
    return nullptr;
  for (std::size_t offset = 0; offset < threads.size(); ++offset) {
    ThreadView& thread = *threads[(execution.current().id + offset) % threads.size()];
    if (!proceeds(thread) && hasWork(execution, thread) && !wouldTimeOut(execution, thread)) return &thread;
  }
  return nullptr;
}

}  // namespace

ThreadView* pickByDefault(Execution& execution) {
  if (execution.program().status().exited) return nullptr;
  ThreadView& current = execution.current();
  if (execution.midStep() && execution.canRun(current)) return &current;
  const auto threads = execution.threads();
  const Action last = execution.trail().details[execution.size()].action;
  const bool yields = last == Action::Yield || current.events % kLongestTurn == kLongestTurn - 1;
  if (ThreadView* scheduled =
          execution.program().view().cooperative && !yields ? pickScheduled(execution) : nullptr)
    return scheduled;
  ThreadView* fallback = nullptr;
  for (std::size_t offset = 0; offset < threads.size(); ++offset) {
    ThreadView& thread = *threads[(current.id + (yields ? 1 : 0) + offset) % threads.size()];
    if (!thread.live()) continue;
    const bool works = hasWork(execution, thread);
    if (works && !wouldTimeOut(execution, thread)) return &thread;
    const Iteration* iteration = execution.stutters().stopping(thread);
    const bool mayEnd =
        iteration != nullptr && (iteration->isCut || iteration->isVoluntary) && execution.canRun(thread);
    const bool mayExpire = sleepsWithDeadline(thread) || execution.program().pollsWithDeadline(thread);
    if (fallback == nullptr && (works || mayEnd || mayExpire)) fallback = &thread;
  }
  if (fallback != nullptr && execution.stutters().sawLockCycle() && execution.stopping(*fallback) != nullptr)
    return nullptr;
  if (fallback != nullptr) execution.program().expire(*fallback);
  return fallback;
}

}  // namespace heddle
