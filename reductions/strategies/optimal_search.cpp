// Drives the test under optimal partial-order reduction.
#include "reductions/assumptions/assumption.hpp"
#include "reductions/assumptions/fact.hpp"
#include "reductions/graph/dpor.hpp"
#include "reductions/graph/linearise.hpp"
#include "reductions/loops/awaits.hpp"
#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/known_endings.hpp"
#include "reductions/strategies/rule_states.hpp"
#include "reductions/strategies/tree_search.hpp"

namespace heddle {
namespace {

/// After this many idle events a loop is fed the same value again, to learn soon whether it ever ends.
constexpr std::uint32_t kEventsBeforeDive = 16;

class OptimalSearch final : public TreeSearch {
 public:
  explicit OptimalSearch(Execution& execution)
      : TreeSearch(execution),
        dpor_(execution.graph(), execution.semantics(), workList_),
        ruleStates_(execution) {
    for (const auto make : kAssumptions) assumptions_.push_back(make(execution));
  }

  Work explore(const Work& work, Results& results) override {
    knownEndings_.begin(results);
    Work rest = TreeSearch::explore(work, results);
    knownEndings_.end();
    return rest;
  }

  void reset() override {
    execution_.checkRulesAtEachStep(false);
    workList_.clear();
  }

 private:
  enum class Stop : std::uint8_t { No, Inconsistent, Violation, Blocked, Stuttered, Overran, KnownEnding };

  void runPlan(Results& results) override {
    RunSummary run{.isFirst = workList_.plan().empty()};
    if (run.isFirst && !propose(results)) return putBack();
    const std::uint64_t before = results.progress.tally.executions;
    Stop stop = Stop::No;
    try {
      stop = runToEnd(results);
    } catch (const Uncheckable&) {
      knownEndings_.finish(false, 0);
      if (!execution_.splitsLocations() || !blameAssumptions(results)) throw;
      return execution_.view().refusal.reset();
    }
    run.complete =
        stop == Stop::KnownEnding || (stop == Stop::No && results.progress.tally.executions != before);
    knownEndings_.finish(run.complete && results.progress.facts.empty(), workList_.alternatives());
    if (std::exchange(dpor_.skippedFailures, 0) != 0) execution_.countUse(Pruning::BlindFailures);
    run.stuttered = stop == Stop::Stuttered;
    for (const auto& assumption : assumptions_) assumption->check(run, results);
    const bool counts =
        !execution_.status().dropped && stop != Stop::Inconsistent && results.progress.facts.empty();
    const std::vector<EventId> clash = execution_.takeClash();
    const Plan reversed = clash.empty() ? Plan{} : linearise(execution_.trail(), clash);
    execution_.allowSplitSteps(false);
    if (execution_.sawRule() && (stop == Stop::No || stop == Stop::Violation)) ruleStates_.check(results);
    if (!reversed.empty() && !blameAssumptions(results)) runAside(reversed, results);
    execution_.settleGoals(counts);
  }

  /// False if that has found something, so that the first run has to wait.
  bool propose(Results& results) {
    for (const auto& assumption : assumptions_) {
      assumption->propose(results);
      if (!results.progress.facts.empty() || !results.progress.findings.empty()) return false;
    }
    execution_.checkRulesAtEachStep(false);
    return true;
  }

  bool blameAssumptions(Results& results) {
    return std::ranges::any_of(assumptions_,
                               [&](const auto& assumption) { return assumption->takeBlame(results); });
  }

  void runAside(const Plan& plan, Results& results) {
    if (!results.progress.facts.empty() || (!results.keepsGoing() && !results.progress.findings.empty()))
      return;
    execution_.restart();
    for (const Decision& decision : plan) {
      if (!execution_.thread(decision.thread).live()) break;
      execution_.run(decision);
      if (!results.takeFaults()) continue;
      results.countStopped();
      break;
    }
    execution_.restart();
  }

  Stop runToEnd(Results& results) {
    execution_.allowSplitSteps(true);
    Stop stop = followPlan(results);
    // A plan that ends in an exit differs only in that from a run which has offered the overtakes.
    const bool exitWasPlanned = execution_.status().exited;
    if (stop == Stop::No) stop = extend(results);
    if (stop == Stop::Blocked) results.countBlocked();
    if (stop == Stop::Violation || stop == Stop::KnownEnding) results.countStopped();
    if (stop == Stop::No) {
      if (!exitWasPlanned) offerOvertakes();
      const Ending ending = results.finish();
      if (ending != Ending::Blocked && ending != Ending::Dropped) logGraph(results);
    }
    return stop;
  }

  Stop followPlan(Results& results) {
    Plan& plan = workList_.plan();
    execution_.returnTo(workList_.takeUnchanged());
    awaits_.reset();
    picker_.reset(plan.empty(), knownEndings_.favoursLateJoins());
    execution_.takeClash();
    if (takeFaults(results)) return Stop::Violation;
    const bool revisits = !plan.empty() && (plan.back().flags & Decision::kRevisited) != 0;
    const EventId planned = plan.size();
    while (execution_.size() < plan.size()) {
      Decision& decision = plan[execution_.size()];
      Pending pending = execution_.expect(decision);
      if ((decision.flags & Decision::kRevisited) != 0) {
        pending.isBlind = execution_.isBlind(execution_.thread(pending.thread));
        const Value value = valueAt(execution_.graph(), pending, decision.source);
        if (pending.operation->blocking && pending.operation->outcome(value, 0).effect == Effect::Blocks) {
          plan.pop_back();
          break;
        }
        if (!dpor_.resume(pending, decision)) return Stop::Inconsistent;
      } else if ((decision.flags & Decision::kTentative) != 0) {
        if (!dpor_.isConsistent(pending, decision)) return Stop::Inconsistent;
        decision.flags &= ~Decision::kTentative;
      }
      const bool isNew = execution_.size() + 1 == planned ||
                         (revisits && execution_.size() + 2 == planned && rewrites(pending, decision));
      if (!isNew) {
        execution_.run(pending, decision);
      } else if (!awaits_.tryOut(pending, decision, revisits && execution_.size() + 1 == planned)) {
        return Stop::Stuttered;
      }
      if (takeFaults(results)) return Stop::Violation;
    }
    const Iteration* iteration = execution_.stopping(execution_.current());
    return iteration != nullptr && awaits_.isBlockedForGood(*iteration) ? Stop::Blocked : Stop::No;
  }

  /// Whether it writes the value that it reads, as a failed test-and-set does.
  bool rewrites(const Pending& pending, const Decision& decision) const {
    const Value value = valueAt(execution_.graph(), pending, decision.source);
    return pending.operation->kind == OpKind::Update &&
           pending.operation->outcome(value, decision.variant).written == value;
  }

  // A revisit can keep half of a step. No script can, so a fault waits to see how that step ends.
  bool takeFaults(Results& results) const {
    return (execution_.status().conflicted || picker_.halfwayBesideFault() == nullptr) &&
           results.takeFaults();
  }

  Stop extend(Results& results) {
    const EventId planned = execution_.size();
    while (ThreadView* thread = picker_.pick()) {
      if (thread->pending->kind == OpKind::Join) {
        awaits_.reset();
        if (knownEndings_.isKnown(*thread, workList_.alternatives())) return Stop::KnownEnding;
        for (const auto& assumption : assumptions_) assumption->checkBeforeJoin(*thread, results);
      }
      Pending pending = execution_.pending(*thread);
      Decision decision = execution_.newest(pending);
      const std::uint64_t key = awaits_.keyOf(*thread);
      if (key != 0 && awaits_.parksUntried(*thread, key)) continue;
      const std::optional<EventId> repeated = sourceToRepeat(*thread);
      if (pending.operation->kind <= OpKind::Choose) {
        const std::size_t before = workList_.alternatives();
        pending.isBlind = execution_.isBlind(*thread);
        dpor_.extend(pending, decision, repeated);
        if (key != 0) awaits_.dropStutteringReads(*thread, key, before);
        if (branchPoints_ != nullptr) countBranches(*thread, workList_.alternatives() - before);
      } else if (pending.operation->kind == OpKind::Exit) {
        offerOtherExits(*thread);
      }
      workList_.plan().emplace_back().assign(decision);
      awaits_.run(pending, decision, repeated.has_value());
      if (takeFaults(results)) return Stop::Violation;
      if (results.overran(*thread)) return Stop::Overran;
      if (const Iteration* iteration = execution_.stopping(*thread)) {
        if (awaits_.isBlockedForGood(*iteration)) return Stop::Blocked;
        awaits_.parkIfFresh(*iteration, planned);
      } else {
        picker_.noteProgress();
      }
    }
    return Stop::No;
  }

  std::optional<EventId> sourceToRepeat(const ThreadView& thread) const {
    if (!thread.repeat.hasIdled(kEventsBeforeDive)) return std::nullopt;
    const Graph& graph = execution_.graph();
    EventId id = thread.epoch;
    while (graph[id].previous > thread.repeat.since) id = graph[id].previous;
    return thread.pending->kind == OpKind::Load && graph[id].reads ? std::optional(graph[id].source)
                                                                   : std::nullopt;
  }

  // Each has a status and a leak check of its own.
  void offerOtherExits(const ThreadView& first) {
    forEachExitingThread(execution_, [&](const ThreadView& other) {
      if (&other != &first) workList_.offer(execution_.graph(), execution_.newest(execution_.pending(other)));
    });
  }

  void offerOvertakes() {
    for (ThreadView* thread : execution_.threads()) {
      if (!thread->live() || !thread->pending->blocking || execution_.canRun(*thread) ||
          execution_.stopping(*thread) != nullptr)
        continue;
      const Pending pending = execution_.pending(*thread);
      dpor_.overtake(pending, execution_.newest(pending));
    }
  }

  Dpor dpor_;
  RuleStates ruleStates_;
  std::vector<std::unique_ptr<Assumption>> assumptions_;
  KnownEndings knownEndings_{execution_};
  Picker picker_{execution_};
  Awaits awaits_{execution_, workList_, picker_};
};

}  // namespace

std::unique_ptr<TreeSearch> makeOptimalSearch(Execution& execution) {
  return std::make_unique<OptimalSearch>(execution);
}

}  // namespace heddle
