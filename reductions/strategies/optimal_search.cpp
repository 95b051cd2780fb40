// Drives the test under optimal partial-order reduction.
#include "reductions/strategies/rule_states.hpp"
#include "reductions/assumptions/facts.hpp"
#include "reductions/loops/awaits.hpp"
#include "explorer/worker/graph_lines.hpp"
#include "reductions/strategies/interleaving.hpp"
#include "reductions/graph/linearise.hpp"
#include "reductions/assumptions/pilot.hpp"
#include "reductions/strategies/tree_search.hpp"
#include "reductions/assumptions/shortcuts.hpp"
#include "explorer/worker/started_test.hpp"
#include "reductions/graph/dpor.hpp"

namespace heddle {
namespace {

/// After this many idle events a loop is fed the same value again, to learn soon whether it ever ends.
constexpr std::uint32_t kEventsBeforeDive = 16;

class OptimalSearch final : public Search {
 public:
  explicit OptimalSearch(Execution& execution)
      : Search(execution), dpor_(execution.graph(), execution.semantics(), workList_), ruleStates_(execution) {}

  void reset() override {
    execution_.checkRulesAtEachStep(false);
    workList_.clear();
  }

 private:
  enum class Stop : std::uint8_t { No, Inconsistent, Violation, Hopeless, Futile, Overran };

  void runPlan(Results& results) override {
    const bool isFirst = workList_.plan().empty();
    if (isFirst) beginSurvey(execution_, results);
    const bool shortcuts = usesShortcuts(execution_);
    const std::uint64_t before = results.progress.tally.executions;
    Stop stop = Stop::No;
    try {
      stop = runToEnd(results);
    } catch (const Uncheckable&) {
      if (!machine.options.splitsLocations) throw;
      machine.refusal.reset();
      return abandonShortcuts(results);
    }
    const bool complete = stop == Stop::No && results.progress.tally.executions != before;
    checkAssumptions(results.progress.facts, stop);
    if (isFirst) endSurvey(execution_, results, complete && !sawRule_);
    if (shortcuts) checkShortcuts(execution_, roles_, results, complete, sawRule_);
    const bool counts =
        !machine.program.dropped && stop != Stop::Inconsistent && results.progress.facts.empty();
    const std::vector<EventId> clash = execution_.takeClash();
    const Plan reversed = clash.empty() ? Plan{} : linearise(execution_.trail(), clash);
    execution_.allowSplitSteps(false);
    if (sawRule_ && (stop == Stop::No || stop == Stop::Violation)) ruleStates_.check(results);
    if (!reversed.empty()) shortcuts ? abandonShortcuts(results) : runAside(reversed, results);
    execution_.settleGoals(counts);
  }

  void checkAssumptions(Facts& learnt, Stop stop) {
    if (!execution_.writeBounds().holdIn(execution_.graph())) learnt.insert(kAnyWritesFact);
    // A futile exchange may lie anywhere in modification order, and all before it has been checked.
    if (stop == Stop::Futile) return;
    if (const auto address = DeferredReads::findUnordered(execution_.graph()))
      learnt.insert(unorderedFact(*address, execution_.symboliser().symbols()));
  }

  void runAside(const Plan& plan, Results& results) {
    if (!results.progress.facts.empty() || (!results.keepsGoing() && !results.progress.findings.empty())) return;
    execution_.restart();
    for (const Decision& decision : plan) {
      if (!machine.threads[decision.thread]->live()) break;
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
    const bool exitWasPlanned = machine.program.exited;
    if (stop == Stop::No) stop = extend(results);
    if (stop == Stop::Hopeless) results.countBlocked();
    if (stop == Stop::Violation) results.countStopped();
    if (stop == Stop::No) {
      if (!exitWasPlanned) offerOvertakes();
      const Ending ending = results.finish();
      if (ending != Ending::Blocked && ending != Ending::Dropped &&
          !execution_.settings().graphsFile.empty()) {
        appendGraphLine(execution_.trail(), execution_.settings().graphsFile);
      }
    }
    return stop;
  }

  Stop followPlan(Results& results) {
    Plan& plan = workList_.plan();
    execution_.returnTo(workList_.takeUnchanged());
    awaits_.reset();
    picker_.reset();
    execution_.takeClash();
    if (takeFaults(results)) return Stop::Violation;
    const bool revisits = !plan.empty() && (plan.back().flags & Decision::kRevisited) != 0;
    const EventId planned = plan.size();
    while (execution_.size() < plan.size()) {
      Decision& decision = plan[execution_.size()];
      const Pending pending = execution_.expect(decision);
      if ((decision.flags & Decision::kRevisited) != 0) {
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
      sawRule_ |= pending.operation->action == Action::BeginRule;
      const bool isNew = execution_.size() + 1 == planned ||
                         (revisits && execution_.size() + 2 == planned && rewrites(pending, decision));
      if (!isNew) {
        execution_.run(pending, decision);
      } else if (!awaits_.tryOut(pending, decision, revisits && execution_.size() + 1 == planned)) {
        return Stop::Futile;
      }
      if (takeFaults(results)) return Stop::Violation;
    }
    const Iteration* iteration = execution_.stopping(execution_.current());
    return iteration != nullptr && awaits_.isHopeless(*iteration) ? Stop::Hopeless : Stop::No;
  }

  /// Whether it writes the value that it reads, as a failed test-and-set does.
  bool rewrites(const Pending& pending, const Decision& decision) const {
    const Value value = valueAt(execution_.graph(), pending, decision.source);
    return pending.operation->kind == OpKind::Update &&
           pending.operation->outcome(value, decision.variant).written == value;
  }

  // A revisit can keep half of a step. No script can, so a fault waits to see how that step ends.
  bool takeFaults(Results& results) const {
    return (machine.program.conflicted || picker_.halfwayBesideFault() == nullptr) && results.takeFaults();
  }

  Stop extend(Results& results) {
    const EventId planned = execution_.size();
    while (Thread* thread = picker_.pick()) {
      const Pending pending = execution_.pending(*thread);
      Decision decision = execution_.newest(pending);
      const std::uint64_t key = awaits_.keyOf(*thread);
      if (key != 0 && awaits_.parksUntried(*thread, key)) continue;
      const std::optional<EventId> repeated = sourceToRepeat(*thread);
      if (pending.operation->kind <= OpKind::Choose) {
        const std::size_t before = workList_.alternatives();
        dpor_.extend(pending, decision, repeated);
        if (key != 0) awaits_.dropFutileReads(*thread, key, before);
        if (branchPoints != nullptr) countBranches(*thread, workList_.alternatives() - before);
      } else if (pending.operation->kind == OpKind::Exit) {
        offerOtherExits(*thread);
      }
      sawRule_ |= pending.operation->action == Action::BeginRule;
      workList_.plan().push_back(decision);
      awaits_.run(pending, decision, repeated.has_value());
      if (takeFaults(results)) return Stop::Violation;
      if (results.overran(*thread)) return Stop::Overran;
      if (const Iteration* iteration = execution_.stopping(*thread)) {
        if (awaits_.isHopeless(*iteration)) return Stop::Hopeless;
        awaits_.parkIfFresh(*iteration, planned);
      } else {
        picker_.noteProgress();
      }
    }
    return Stop::No;
  }

  std::optional<EventId> sourceToRepeat(const Thread& thread) const {
    if (thread.repeat.since == kNoVisit || thread.repeat.idleEvents < kEventsBeforeDive) return std::nullopt;
    const Graph& graph = execution_.graph();
    EventId id = thread.epoch;
    while (graph[id].previous > thread.repeat.since) id = graph[id].previous;
    return thread.pending->kind == OpKind::Load && graph[id].reads ? std::optional(graph[id].source)
                                                                   : std::nullopt;
  }

  // Each has a status and a leak check of its own.
  void offerOtherExits(const Thread& first) {
    forEachExitingThread([&](const Thread& other) {
      if (&other != &first) workList_.offer(execution_.graph(), execution_.newest(execution_.pending(other)));
    });
  }

  void offerOvertakes() {
    for (Thread* thread : Execution::threads()) {
      if (!thread->live() || !thread->pending->blocking || Execution::canRun(*thread) ||
          execution_.stopping(*thread) != nullptr)
        continue;
      const Pending pending = execution_.pending(*thread);
      dpor_.overtake(pending, execution_.newest(pending));
    }
  }

  Dpor dpor_;
  RuleStates ruleStates_;
  PermutationCheck roles_{execution_};
  Picker picker_{execution_};
  Awaits awaits_{execution_, workList_, picker_};
  bool sawRule_ = false;
};

}  // namespace

std::unique_ptr<Search> makeOptimalSearch(Execution& execution) {
  return std::make_unique<OptimalSearch>(execution);
}

}  // namespace heddle
