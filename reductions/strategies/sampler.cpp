#include "reductions/strategies/sampler.hpp"

#include <algorithm>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr std::uint32_t kMaxRescues = 10'000;
constexpr std::uint32_t kIdleEventsInATurn = 64;
constexpr std::uint32_t kLapsInATurn = 1024;

EventId lengthOfDefaultRun(Execution& execution, EventId longest) {
  while (execution.size() < std::min(longest, Repeat::kEndlessEvents) && execution.view().faults.empty()) {
    const ThreadView* thread = pickByDefault(execution);
    if (thread == nullptr) break;
    const Pending pending = execution.pending(*thread);
    execution.run(pending, execution.newest(pending));
  }
  return execution.size();
}

}  // namespace

Work Sampler::explore(const Work& work, Results& results) {
  execution_.checkRulesAtEachStep(true);
  if (measuredUnder_ != results.knownFacts()) {
    usualLength_ = lengthOfDefaultRun(execution_, results.isTrial() ? results.longestRun() : kNoVisit);
    measuredUnder_ = results.knownFacts();
    execution_.settleGoals(false);
  }
  Work rest = work;
  while (rest.seeds != 0) {
    state_ = rest.firstSeed++;
    --rest.seeds;
    rescues_ = 0;
    beginRun(usualLength_);
    run(results);
    results.progress.tally.metWeakReads |= metWeakReads_;
    results.progress.tally.metSpuriousEvents |= metSpuriousEvents_;
    execution_.settleGoals(!execution_.status().dropped);
    if (results.wantsAnswer()) break;
  }
  return rest;
}

void Sampler::run(Results& results) {
  execution_.restart();
  while (!results.takeFaults()) {
    ThreadView* thread = pick();
    if (thread != nullptr) {
      execution_.run(pickMove(*thread));
    } else if (!rescue()) {
      results.finish();
      return;
    }
    if (results.overran(execution_.current())) return;
  }
  results.countStopped();
}

// An exhaustive search gives up a blocked run, as it has others. A long test's samples would all be lost.
bool Sampler::rescue() {
  if (execution_.status().exited || ++rescues_ > kMaxRescues || execution_.ending() != Ending::Blocked)
    return false;
  if (timeOutEarliestSleeper()) return true;
  candidates_.clear();
  for (ThreadView* thread : execution_.remainingThreads()) {
    if (execution_.canRun(*thread)) candidates_.push_back(thread);
  }
  if (candidates_.empty()) return false;
  execution_.run(pickMove(*candidates_[draw(candidates_.size())]));
  return true;
}

// Goes back to where a thread chose to wait for a notification that has not come.
bool Sampler::timeOutEarliestSleeper() {
  const Trail& trail = execution_.trail();
  EventId earliest = kNoVisit;
  for (const ThreadView* thread : execution_.remainingThreads()) {
    if (!sleepsWithDeadline(*thread)) continue;
    EventId id = thread->epoch;
    while (id != 0 && trail.details[id].action != Action::Patience) id = trail.graph[id].previous;
    if (id != 0) earliest = std::min(earliest, id);
  }
  if (earliest == kNoVisit) return false;
  const ThreadView& sleeper = *trail.details[earliest].thread;
  execution_.returnTo(earliest - 1);
  Decision decision;
  forEachMoveOf(execution_, sleeper, [&](const Move& move) {
    if (move.cause != Cause::Spurious) decision = move.decision;
  });
  execution_.run(decision);
  return true;
}

bool Sampler::mayRun(const ThreadView& thread) {
  if (!execution_.canRun(thread) || thread.pending->kind == OpKind::Exit) return false;
  const Iteration* iteration = execution_.stutters().stopping(thread);
  return iteration == nullptr || iteration->isVoluntary || !execution_.stutters().isCurrent(*iteration);
}

ThreadView* Sampler::pick() {
  if (execution_.status().exited) return nullptr;
  ThreadView& current = execution_.current();
  if (execution_.midStep() && execution_.canRun(current) && mayRun(current)) return &current;
  candidates_.clear();
  for (ThreadView* thread : execution_.remainingThreads()) {
    if (mayRun(*thread)) candidates_.push_back(thread);
  }
  if (candidates_.empty()) {
    forEachExitingThread(execution_, [&](ThreadView& exiting) { candidates_.push_back(&exiting); });
    return candidates_.empty() ? cutLoopToFollow(execution_) : candidates_[draw(candidates_.size())];
  }
  return pickAmong(candidates_);
}

bool Sampler::givesWay(const ThreadView& thread) const {
  const Repeat& repeat = thread.repeat;
  return execution_.trail().details[thread.epoch].action == Action::Yield ||
         repeat.hasIdled(kIdleEventsInATurn) || (repeat.since != kNoVisit && repeat.laps % kLapsInATurn == 0);
}

// Half the time the ordinary move, so that long runs do not drown in stale reads and spurious events.
Decision Sampler::pickMove(const ThreadView& thread) {
  moves_.clear();
  forEachMoveOf(execution_, thread, [&](const Move& move) {
    moves_.push_back(move.decision);
    metWeakReads_ |= move.stale;
    metSpuriousEvents_ |= move.cause == Cause::Spurious;
  });
  const bool isFairChoice =
      thread.pending->action == Action::Choice || thread.pending->action == Action::Notify;
  return moves_.size() > 1 && (isFairChoice || draw(2) == 0) ? moves_[draw(moves_.size())] : moves_.front();
}

}  // namespace heddle
