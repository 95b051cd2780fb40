#include "reductions/shrinking/bounded_search.hpp"

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxRememberedPrefixes = 2'000'000;
constexpr std::uint64_t kEventsBetweenLooksAtClock = 256;

}  // namespace

bool BoundedSearch::mayRun(const ThreadView& thread) const {
  return execution_.canRun(thread) && execution_.stutters().stopping(thread) == nullptr;
}

// Another thread may have needed an iteration that it ran in the middle of, whatever the search has learnt.
bool BoundedSearch::mayRetry(const ThreadView& thread) const {
  const Iteration* iteration = execution_.canRun(thread) ? execution_.stutters().stopping(thread) : nullptr;
  if (iteration == nullptr || !iteration->changesValues) return false;
  EventId first = 0;
  execution_.stutters().forEachEvent(*iteration, [&](EventId id) { first = id; });
  return prefixes_[first].cost.turns != prefixes_[iteration->to].cost.turns;
}

void BoundedSearch::step(const Decision& decision) {
  const ThreadId before = execution_.current().id;
  execution_.run(decision);
  const Graph& graph = execution_.graph();
  const EventId id = graph.size();
  const Event& event = graph[id];
  prefixes_.resize(id);
  Prefix next = prefixes_.back();
  next.cost.add(event.thread() != before, event.notMoMaximal, event.cause);
  next.name = mix(
      mix(mix(prefixes_[event.previous].name, execution_.current().pathHash), prefixes_[event.source].name),
      decision.variant);
  next.graph += next.name;
  if (event.writes) {
    const auto writes = graph.writes(event.location);
    const std::uint64_t earlier = mix(prefixes_[writes[event.rank - 1].event].name, event.location);
    next.graph += mix(earlier, next.name);
    if (event.notMoMaximal) {
      const std::uint64_t later = prefixes_[writes[event.rank + 1].event].name;
      next.graph += mix(mix(next.name, event.location), later) - mix(earlier, later);
    }
  }
  prefixes_.push_back(next);
}

bool BoundedSearch::isNew() {
  // The graph does not show the order of those steps.
  if (execution_.status().conflicted) return true;
  const Prefix& prefix = prefixes_[execution_.size()];
  ScheduleCost cost = prefix.cost;
  if (bound_.turns == ScheduleCost::kAny) cost.turns = 0;
  for (std::size_t oddity = 0; oddity < kOddityNames.size(); ++oddity) {
    if (bound_.oddities[oddity] == ScheduleCost::kAny) cost.oddities[oddity] = 0;
  }
  const std::uint64_t key = mix(prefix.graph, execution_.current().pathHash);
  if (const auto known = seen_.find(key); known != seen_.end()) {
    if (known->second.within(cost)) return false;
    known->second = cost;
  } else if (seen_.size() < kMaxRememberedPrefixes) {
    seen_.emplace(key, cost);
  }
  return true;
}

bool BoundedSearch::admits(const ScheduleCost& cost) {
  if (cost.within(bound_)) return true;
  for (std::size_t oddity = 0; oddity < kOddityNames.size(); ++oddity) {
    if (cost.oddities[oddity] > bound_.oddities[oddity]) excluded_.set(oddity);
  }
  return false;
}

bool BoundedSearch::branch(WorkList& workList) {
  if (execution_.status().exited || execution_.size() >= execution_.settings().maxSteps) return false;
  Plan& plan = workList.plan();
  const ThreadView& current = execution_.current();
  const ScheduleCost before = prefixes_[execution_.size()].cost;
  const auto offerMovesOf = [&](const ThreadView& thread) {
    if (!mayRun(thread) && !mayRetry(thread)) return;
    forEachMoveOf(execution_, thread, [&](const Move& move) {
      ScheduleCost cost = before;
      cost.add(&thread != &current, move.stale, move.cause);
      if (!admits(cost)) return;
      plan.size() == execution_.size() ? plan.push_back(move.decision)
                                       : workList.offer(execution_.graph(), move.decision);
    });
  };
  offerMovesOf(current);
  // A thread's end runs none of its code, so nothing is gained by putting it off.
  const bool goesOn = mayRun(current) && (execution_.midStep() || current.pending->kind == OpKind::End);
  if (!goesOn && before.turns < bound_.turns) {
    for (const ThreadView* thread : execution_.threads()) {
      if (thread != &current) offerMovesOf(*thread);
    }
  }
  return plan.size() > execution_.size();
}

BoundedSearch::Answer BoundedSearch::search(const ScheduleCost& bound, const std::function<bool()>& isLate) {
  if (isLate()) return Answer::Unknown;
  bound_ = bound;
  seen_.clear();
  excluded_.reset();
  WorkList workList;
  execution_.checkRulesAtEachStep(true);
  do {
    execution_.returnTo(workList.takeUnchanged());
    for (;;) {
      if (++eventsRun_ % kEventsBetweenLooksAtClock == 0 && isLate()) return Answer::Unknown;
      if (execution_.size() == workList.plan().size()) {
        const RunResult result = runner_.judgeFaults();
        if (result == RunResult::Spoilt) break;
        if (result == RunResult::Fails ||
            (runner_.isAtStandstill() && runner_.judgeEnding() == RunResult::Fails))
          return Answer::Found;
        if (!isNew() || !branch(workList)) break;
      }
      step(workList.plan()[execution_.size()]);
    }
  } while (workList.advance());
  return Answer::None;
}

}  // namespace heddle
