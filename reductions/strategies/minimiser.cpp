// The proof is by iterative deepening over all interleavings, since a bound on turns does not compose with
// the reduction. Two prefixes with the same graph and the same running thread have the same futures.
#include "reductions/strategies/minimiser.hpp"

#include <algorithm>
#include <unordered_map>

#include "reductions/graph/linearise.hpp"
#include "reductions/graph/work_list.hpp"
#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxRememberedStates = 2'000'000;
constexpr std::uint64_t kStepsBetweenDeadlineChecks = 1024;

struct Cost {
  std::uint32_t turns = 1;
  std::uint32_t stale = 0;
  std::uint32_t exceptional = 0;  ///< Spurious events and time-outs.

  [[nodiscard]] bool within(const Cost& bound) const {
    return turns <= bound.turns && stale <= bound.stale && exceptional <= bound.exceptional;
  }
};

class Minimiser {
 public:
  Minimiser(Execution& execution, const Finding& target, const Deadline& deadline)
      : execution_(execution), target_(target), deadline_(deadline) {}

  Minimised run() {
    shrinkGreedily();
    constexpr std::uint32_t kAny = ~std::uint32_t{0};
    for (std::uint32_t turns = 1; turns < bestCost_.turns && !search({turns, kAny, kAny}) && !late_;) ++turns;
    const bool minimal = !late_;
    while (!late_ && bestCost_.stale != 0 && search({bestCost_.turns, bestCost_.stale - 1, kAny})) {
    }
    while (!late_ && bestCost_.exceptional != 0 &&
           search({bestCost_.turns, bestCost_.stale, bestCost_.exceptional - 1})) {
    }
    return {best_, minimal, bestCost_.stale != 0};
  }

 private:
  enum class State : std::uint8_t { Open, Reached, Spoilt };

  struct Prefix {
    Cost cost;
    std::uint64_t name = 0;  ///< Of the last event, whatever the order.
    std::uint64_t graph = 0;
  };

  bool isTarget(const Fault& fault) {
    return fault.kind == target_.kind &&
           sameViolation(target_, Finding{fault.kind, execution_.names().lineOf(fault)});
  }

  bool isOver() {
    return execution_.program().status().exited ||
           std::ranges::none_of(execution_.threads(),
                                [&](const ThreadView* thread) { return mayRun(*thread); });
  }

  bool mayRun(const ThreadView& thread) const {
    return execution_.canRun(thread) && execution_.stutters().stopping(thread) == nullptr;
  }

  // Another thread may have needed an iteration that it ran in the middle of, whatever the search has learnt.
  bool mayRetry(const ThreadView& thread) const {
    const Iteration* iteration = execution_.canRun(thread) ? execution_.stutters().stopping(thread) : nullptr;
    if (iteration == nullptr || !iteration->changesValues) return false;
    EventId first = 0;
    execution_.stutters().forEachEvent(*iteration, [&](EventId id) { first = id; });
    return prefixes_[first].cost.turns != prefixes_[iteration->to].cost.turns;
  }

  State state() {
    while (const Fault* fault = execution_.takeFault()) {
      if (isTarget(*fault)) return reached_ = *fault, State::Reached;
      // One exit finds all of its leaks.
      if (fault->kind == ViolationKind::Leak && fault != &execution_.program().faults().back()) continue;
      if (!execution_.settings().keepGoing || !fault->byRule) return State::Spoilt;
    }
    if (execution_.program().status().dropped) return State::Spoilt;
    if (target_.kind != ViolationKind::Deadlock && target_.kind != ViolationKind::Livelock)
      return State::Open;
    if (!isOver()) return State::Open;
    const Ending ending = execution_.ending();
    const bool stuck = ending == Ending::Deadlock || ending == Ending::Livelock;
    return stuck && isTarget(reached_ = execution_.standstill()) ? State::Reached : State::Open;
  }

  void step(const Decision& decision) {
    const ThreadId before = execution_.current().id;
    execution_.run(decision);
    const Graph& graph = execution_.graph();
    const EventId id = graph.size();
    const Event& event = graph[id];
    prefixes_.resize(id);
    Prefix next = prefixes_.back();
    next.cost.turns += event.thread() != before ? 1 : 0;
    next.cost.stale += event.notMoMaximal ? 1 : 0;
    next.cost.exceptional += event.cause != Cause::Ordinary ? 1 : 0;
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

  void keep() {
    best_ = execution_.trail().plan();
    bestCost_ = prefixes_[execution_.size()].cost;
  }

  /// With `strict` unset, other violations may lie on the way.
  bool follow(const Plan& plan, bool strict) {
    execution_.restart();
    for (;;) {
      const State now = state();
      if (now == State::Reached) return true;
      if ((now == State::Spoilt && strict) || execution_.size() == plan.size()) return false;
      step(plan[execution_.size()]);
    }
  }

  void shrinkGreedily() {
    execution_.checkRulesAtEachStep(false);
    std::vector<EventId> needed;
    if (follow(target_.plan, false) && !reached_.byRule && reached_.kind != ViolationKind::Deadlock &&
        reached_.kind != ViolationKind::Livelock && reached_.kind != ViolationKind::Leak) {
      for (const Remark& remark : reached_.remarks) needed.push_back(remark.event);
      needed.push_back(reached_.event);
      // The rest completes other threads' steps.
      while (execution_.size() < target_.plan.size()) execution_.run(target_.plan[execution_.size()]);
    } else if (execution_.size() != 0 && execution_.graph()[execution_.size()].kind == OpKind::Exit) {
      for (const ThreadView* thread : execution_.threads()) needed.push_back(thread->epoch);
      needed.push_back(execution_.size());
    }
    const Plan reordered = linearise(execution_.trail(), needed);
    execution_.checkRulesAtEachStep(true);
    if (!follow(reordered, true) && !follow(target_.plan, false) && !follow(reordered, false)) {
      throw Uncheckable(
          "the test is not deterministic: a violation did not happen again on the same schedule");
    }
    keep();
  }

  bool isNew() {
    if (execution_.program().status().conflicted)
      return true;  // The graph does not show the order of those steps.
    const Prefix& prefix = prefixes_[execution_.size()];
    const std::uint64_t key = mix(prefix.graph, execution_.current().pathHash);
    if (const auto known = seen_.find(key); known != seen_.end()) {
      if (known->second.within(relevant(prefix.cost))) return false;
      known->second = relevant(prefix.cost);
    } else if (seen_.size() < kMaxRememberedStates) {
      seen_.emplace(key, relevant(prefix.cost));
    }
    return true;
  }

  [[nodiscard]] Cost relevant(Cost cost) const {
    if (bound_.stale == ~0U) cost.stale = 0;
    if (bound_.exceptional == ~0U) cost.exceptional = 0;
    return cost;
  }

  bool branch(WorkList& workList) {
    if (execution_.program().status().exited || execution_.size() >= execution_.settings().maxSteps)
      return false;
    Plan& plan = workList.plan();
    const ThreadView& current = execution_.current();
    const auto offerMovesOf = [&](const ThreadView& thread) {
      Cost base = prefixes_[execution_.size()].cost;
      base.turns += &thread != &current ? 1 : 0;
      if (!base.within(bound_) || !(mayRun(thread) || mayRetry(thread))) return;
      forEachMoveOf(execution_, thread, [&](const Move& move) {
        const Cost cost{base.turns, base.stale + (move.stale ? 1 : 0),
                        base.exceptional + (move.cause != Cause::Ordinary ? 1 : 0)};
        if (!cost.within(bound_)) return;
        plan.size() == execution_.size() ? plan.push_back(move.decision)
                                         : workList.offer(execution_.graph(), move.decision);
      });
    };
    offerMovesOf(current);
    // A thread's end runs none of its code, so nothing is gained by putting it off.
    if (!mayRun(current) || !(execution_.midStep() || current.pending->kind == OpKind::End)) {
      for (const ThreadView* thread : execution_.threads()) {
        if (thread != &current) offerMovesOf(*thread);
      }
    }
    return plan.size() > execution_.size();
  }

  bool search(const Cost& bound) {
    bound_ = bound;
    seen_.clear();
    WorkList workList;
    execution_.restart();
    do {
      execution_.returnTo(workList.takeUnchanged());
      for (;;) {
        if (++steps_ % kStepsBetweenDeadlineChecks == 1 && deadline_.passed()) return late_ = true, false;
        if (execution_.size() == workList.plan().size()) {
          const State now = state();
          if (now == State::Reached) return keep(), true;
          if (now == State::Spoilt || !isNew() || !branch(workList)) break;
        }
        step(workList.plan()[execution_.size()]);
      }
    } while (workList.advance());
    return false;
  }

  Execution& execution_;
  const Finding& target_;
  const Deadline& deadline_;
  std::vector<Prefix> prefixes_{1};
  std::unordered_map<std::uint64_t, Cost> seen_;
  Fault reached_;
  Cost bound_;
  Plan best_;
  Cost bestCost_;
  std::uint64_t steps_ = 0;
  bool late_ = false;
};

}  // namespace

Minimised minimise(Execution& execution, const Finding& finding, const Deadline& deadline) {
  return Minimiser(execution, finding, deadline).run();
}

}  // namespace heddle
