// One run for each seed: a random walk, or PCT (Burckhardt, Kothari, Musuvathi, Nagarakatte, ASPLOS 2010).
// Unlike the paper, the depth varies with the seed, and a thread that yields or idles loses its priority.
#include <algorithm>

#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/tree_search.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kMaxChangePoints = 4;
constexpr std::uint32_t kEventsBeforeDemotion = 64;
constexpr std::uint32_t kMaxRescues = 10'000;

class SampledRun {
 public:
  SampledRun(Execution& execution, std::uint64_t seed, EventId usualLength)
      : execution_(execution), state_(seed) {
    if (execution.settings().strategy != StrategyKind::Pct) return;
    for (std::uint64_t count = draw(kMaxChangePoints + 1); count > 0; --count) {
      changePoints_.push_back(static_cast<EventId>(draw(usualLength + 1)));
    }
  }

  void run(Results& results) {
    execution_.restart();
    while (!results.takeFaults()) {
      Thread* thread = pick();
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

 private:
  std::uint64_t draw(std::uint64_t bound) { return mix(state_ = mix(state_, 1), 2) % bound; }

  // An exhaustive search gives up a blocked run, as it has others. A long test's samples would all be lost.
  bool rescue() {
    if (machine.program.exited || ++rescues_ > kMaxRescues || execution_.ending() != Ending::Blocked)
      return false;
    if (timeOutEarliestSleeper()) return true;
    candidates_.clear();
    std::ranges::copy_if(Execution::threads(), std::back_inserter(candidates_),
                         [](Thread* thread) { return Execution::canRun(*thread); });
    if (candidates_.empty()) return false;
    execution_.run(pickMove(*candidates_[draw(candidates_.size())]));
    return true;
  }

  /// Goes back to where a thread chose to wait for a notification that has not come.
  bool timeOutEarliestSleeper() {
    const Trail& trail = execution_.trail();
    EventId earliest = kNoVisit;
    for (const Thread* thread : Execution::threads()) {
      if (!sleepsWithDeadline(*thread)) continue;
      EventId id = thread->epoch;
      while (id != 0 && trail.details[id].action != Action::Patience) id = trail.graph[id].previous;
      if (id != 0) earliest = std::min(earliest, id);
    }
    if (earliest == kNoVisit) return false;
    const Thread& sleeper = *trail.details[earliest].thread;
    execution_.returnTo(earliest - 1);
    Decision decision;
    forEachMoveOf(execution_, sleeper, [&](const Move& move) {
      if (move.cause != Cause::Spurious) decision = move.decision;
    });
    execution_.run(decision);
    return true;
  }

  bool mayRun(const Thread& thread) {
    if (!Execution::canRun(thread) || thread.pending->kind == OpKind::Exit) return false;
    const Iteration* iteration = execution_.stutters().stopping(thread);
    return iteration == nullptr || iteration->isVoluntary || !execution_.stutters().isCurrent(*iteration);
  }

  Thread* pick() {
    if (machine.program.exited) return nullptr;
    Thread& current = execution_.current();
    if (execution_.midStep() && Execution::canRun(current) && mayRun(current)) return &current;
    candidates_.clear();
    std::ranges::copy_if(Execution::threads(), std::back_inserter(candidates_),
                         [&](Thread* thread) { return mayRun(*thread); });
    if (candidates_.empty()) {
      forEachExitingThread([&](Thread& exiting) { candidates_.push_back(&exiting); });
      return candidates_.empty() ? cutLoopToFollow(execution_) : candidates_[draw(candidates_.size())];
    }
    const bool continues = std::ranges::find(candidates_, &current) != candidates_.end();
    if (continues && preemptions_ >= execution_.settings().preemptions.value_or(~0U)) return &current;
    Thread* chosen = execution_.settings().strategy == StrategyKind::Pct
                         ? pickByPriority()
                         : candidates_[draw(candidates_.size())];
    if (continues && chosen != &current) ++preemptions_;
    return chosen;
  }

  Thread* pickByPriority() {
    const Thread& current = execution_.current();
    while (priorities_.size() < machine.program.threads)
      priorities_.push_back(static_cast<std::int64_t>(draw(1U << 30)));
    const auto reached =
        std::erase_if(changePoints_, [&](EventId point) { return point <= execution_.size(); });
    if (reached != 0 || execution_.trail().details[execution_.size()].action == Action::Yield ||
        (current.repeat.since != kNoVisit && current.repeat.idleEvents >= kEventsBeforeDemotion)) {
      priorities_[current.id] = --lowest_;
    }
    return std::ranges::max(candidates_, {}, [&](const Thread* thread) { return priorities_[thread->id]; });
  }

  // Half the time the ordinary move, so that long runs do not drown in stale reads and spurious events.
  Decision pickMove(const Thread& thread) {
    moves_.clear();
    forEachMoveOf(execution_, thread, [&](const Move& move) { moves_.push_back(move.decision); });
    const bool isFairChoice =
        thread.pending->action == Action::Choice || thread.pending->action == Action::Notify;
    return moves_.size() > 1 && (isFairChoice || draw(2) == 0) ? moves_[draw(moves_.size())] : moves_.front();
  }

  Execution& execution_;
  std::uint64_t state_;
  std::uint32_t preemptions_ = 0;
  std::uint32_t rescues_ = 0;
  std::int64_t lowest_ = 0;
  std::vector<EventId> changePoints_;
  std::vector<std::int64_t> priorities_;
  std::vector<Thread*> candidates_;
  Plan moves_;
};

EventId lengthOfDefaultRun(Execution& execution) {
  while (execution.size() < Stutters::kEndlessEvents && machine.faults.empty()) {
    const Thread* thread = pickByDefault(execution);
    if (thread == nullptr) break;
    const Pending pending = execution.pending(*thread);
    execution.run(pending, execution.newest(pending));
  }
  return execution.size();
}

}  // namespace

Work sample(Execution& execution, Work work, Results& results) {
  execution.checkRulesAtEachStep(true);
  const EventId usualLength = lengthOfDefaultRun(execution);
  execution.settleGoals(false);
  while (work.seeds != 0) {
    SampledRun(execution, work.firstSeed, usualLength).run(results);
    execution.settleGoals(!machine.program.dropped);
    ++work.firstSeed;
    --work.seeds;
    if (results.wantsAnswer()) break;
  }
  return results.abandonsWork() ? Work{} : work;
}

}  // namespace heddle
