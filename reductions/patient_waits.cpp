// A wait that outlasts `--patience` times out only at a standstill, when nothing else can run. The one with
// the least time left goes first, as in a discrete-event simulation.
//
// Its time-out causally follows all that has run, so no later write revisits an earlier read. The exception
// is a spinner's last iteration, which is no part of any execution.
#include <algorithm>
#include <tuple>

#include "reductions/execution.hpp"
#include "reductions/loops/fair_cycles.hpp"

namespace heddle {
namespace {

constexpr EventId kLongestTriedIteration = 1000;
/// A loop that is cut, such as a ticker, has this many more laps in which to end another thread's wait.
constexpr std::uint32_t kLapsBeforeStandstill = 32;

bool standsStill(const Stutters& stutters, const Iteration& iteration) {
  const Repeat& repeat = iteration.thread->repeat;
  return stutters.isCurrent(iteration) && (!iteration.isCut || repeat.inEndlessStep ||
                                           repeat.laps > stutters.lapsBeforeCut + kLapsBeforeStandstill);
}

}  // namespace

// A plan that has revisited a spinner's read has the time-out before it.
void Execution::expireAsPlanned(const Decision& decision) {
  static constexpr Operation kExpiry{.kind = OpKind::Pause, .action = Action::Sleep};
  if (decision.signature == signatureOf(kExpiry) && decision.thread < program_.status().threads)
    program_.expire(program_.thread(decision.thread));
}

void Execution::followStandstill() {
  std::vector<EventId> earlier;
  for (const ThreadView* thread : threads()) {
    const Iteration* iteration = stopping(*thread);
    earlier.push_back(iteration != nullptr ? iteration->from : thread->epoch);
  }
  trail_.graph.followStandstill(earlier);
}

// A loop of short waits stands still too. It must, if only a time-out lets it see what happens afterwards.
bool Execution::isAtStandstill() const {
  const RunStatus& status = program_.status();
  if (status.exited || status.dropped || hasStoppedThread()) return false;
  return std::ranges::all_of(threads(), [&](const ThreadView* thread) {
    const Iteration* iteration = stopping(*thread);
    if (iteration == nullptr || !canRun(*thread)) return !canRun(*thread);
    return standsStill(stutters_, *iteration) && !iteration->isVoluntary;
  });
}

// Whether a time-out would only send the thread round its loop.
bool Execution::onlyWaitsAgain(ThreadView& thread) {
  checkpoint();
  const EventId from = size();
  const Performed performed = view_.performed;
  bool waitsAgain = false;
  {
    const ScopedObserver unobserved(program_, nullptr);
    program_.expire(thread);
    while (!waitsAgain && canRun(thread) && thread.pending->kind != OpKind::Exit &&
           size() < from + kLongestTriedIteration) {
      const Pending next = pending(thread);
      run(next, newest(next));
      waitsAgain = stopping(thread) != nullptr;
    }
    waitsAgain = waitsAgain && stopping(thread)->from < from && standsStill(stutters_, *stopping(thread));
  }
  returnTo(from);
  view_.performed = performed;
  return waitsAgain;
}

// Loops that each stand still alone may let each other out, as when one drops a lock that another waits for.
bool Execution::loopsMayEnd() {
  bool mayVary = false;
  for (const ThreadView* thread : threads()) {
    const Iteration* iteration = stopping(*thread);
    if (iteration != nullptr && iteration->isCut) return false;
    mayVary |= iteration != nullptr && iteration->mayVary();
  }
  return mayVary && canLeaveLoops(*this);
}

void Execution::expireAtStandstill() {
  if ((canRun(current()) && stopping(current()) == nullptr) || checkpoints_.empty()) return;
  std::vector<ThreadView*> waiters;
  std::ranges::copy_if(threads(), std::back_inserter(waiters),
                       [&](const ThreadView* thread) { return program_.remainingWait(*thread) != 0; });
  if (waiters.empty() || !isAtStandstill()) return;
  std::ranges::sort(waiters, {}, [&](const ThreadView* thread) {
    return std::tuple(program_.remainingWait(*thread), thread->pathHash);
  });
  expiresWaits_ = false;
  // A shorter wait would end first, as it does in another execution.
  const std::vector<ThreadView*> all(threads().begin(), threads().end());
  if (std::ranges::all_of(
          all, [&](ThreadView* thread) { return !sleepsWithDeadline(*thread) || onlyWaitsAgain(*thread); }) &&
      !loopsMayEnd()) {
    program_.expire(**std::find_if_not(waiters.begin(), waiters.end() - 1,
                                       [&](ThreadView* thread) { return onlyWaitsAgain(*thread); }));
  }
  expiresWaits_ = true;
}

}  // namespace heddle
