// A thread runs until it blocks, spins or yields; then the next in order does. Time-outs come last.
#include <algorithm>

#include "reductions/strategies/interleaving.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {
namespace {

/// A thread that has run this long at a stretch lets the others have a turn.
constexpr EventId kLongestTurn = 1024;

bool proceeds(const Thread& thread) {
  const Member* member = memberOf(thread);
  return member != nullptr && currentHandOver(*member).proceeds;
}

/// A scheduler and the thread whose turn it is go before those that were let go without waiting.
Thread* pickScheduled(Execution& execution) {
  const auto threads = Execution::threads();
  if (proceeds(execution.current()) ||
      std::ranges::none_of(threads, [](Thread* one) { return proceeds(*one); }))
    return nullptr;
  for (std::size_t offset = 0; offset < threads.size(); ++offset) {
    Thread& thread = *threads[(execution.current().id + offset) % threads.size()];
    if (!proceeds(thread) && hasWork(execution, thread) && !wouldTimeOut(thread)) return &thread;
  }
  return nullptr;
}

}  // namespace

Thread* pickByDefault(Execution& execution) {
  if (machine.program.exited) return nullptr;
  Thread& current = execution.current();
  if (execution.midStep() && Execution::canRun(current)) return &current;
  const auto threads = Execution::threads();
  const Action last = execution.trail().details[execution.size()].action;
  const bool yields = last == Action::Yield || current.events % kLongestTurn == kLongestTurn - 1;
  if (Thread* scheduled = machine.cooperative && !yields ? pickScheduled(execution) : nullptr)
    return scheduled;
  Thread* fallback = nullptr;
  for (std::size_t offset = 0; offset < threads.size(); ++offset) {
    Thread& thread = *threads[(current.id + (yields ? 1 : 0) + offset) % threads.size()];
    if (!thread.live()) continue;
    const bool works = hasWork(execution, thread);
    if (works && !wouldTimeOut(thread)) return &thread;
    const Iteration* iteration = execution.stutters().stopping(thread);
    const bool mayEnd =
        iteration != nullptr && (iteration->isCut || iteration->isVoluntary) && Execution::canRun(thread);
    const bool mayExpire = sleepsWithDeadline(thread) || pollsWithDeadline(thread);
    if (fallback == nullptr && (works || mayEnd || mayExpire)) fallback = &thread;
  }
  if (fallback != nullptr && pollsWithDeadline(*fallback)) memberOf(*fallback)->expired = true;
  if (fallback != nullptr && !Execution::canRun(*fallback)) expire(*fallback);
  return fallback;
}

}  // namespace heddle
