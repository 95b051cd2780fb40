// Drives the test under optimal partial-order reduction.
#include "explorer/engine/cuts.hpp"
#include "explorer/engine/facts.hpp"
#include "explorer/engine/failed_iterations.hpp"
#include "explorer/engine/graph_lines.hpp"
#include "explorer/engine/interleaving.hpp"
#include "explorer/engine/linearise.hpp"
#include "explorer/engine/pilot.hpp"
#include "explorer/engine/search.hpp"
#include "explorer/engine/shortcuts.hpp"
#include "explorer/engine/subject.hpp"
#include "reductions/dpor.hpp"

namespace heddle {
namespace {

/// After this many idle events a loop is fed the same value again, to learn soon whether it ever ends.
constexpr std::uint32_t kEventsBeforeDive = 16;

class OptimalSearch final : public Search {
 public:
  explicit OptimalSearch(Execution& execution)
      : Search(execution), dpor_(execution.graph(), execution.semantics(), agenda_), cuts_(execution) {}

  void reset() override {
    execution_.checkRulesAtEachStep(false);
    agenda_.clear();
  }

 private:
  enum class Stop : std::uint8_t { No, Inconsistent, Violation, Hopeless, Futile, Overran };

  void runPlan(Ledger& ledger) override {
    const bool isFirst = agenda_.plan().empty();
    if (isFirst) beginSurvey(execution_, ledger);
    const bool shortcuts = usesShortcuts(execution_);
    const std::uint64_t before = ledger.progress.tally.executions;
    Stop stop = Stop::No;
    try {
      stop = runToEnd(ledger);
    } catch (const Uncheckable&) {
      if (!machine.options.splitsLocations) throw;
      machine.refusal.reset();
      return abandonShortcuts(ledger);
    }
    const bool complete = stop == Stop::No && ledger.progress.tally.executions != before;
    checkAssumptions(ledger.progress.facts, stop);
    if (isFirst) endSurvey(execution_, ledger, complete && !sawRule_);
    if (shortcuts) checkShortcuts(execution_, roles_, ledger, complete, sawRule_);
    const bool counts =
        !machine.program.dropped && stop != Stop::Inconsistent && ledger.progress.facts.empty();
    const std::vector<EventId> clash = execution_.takeClash();
    const Plan reversed = clash.empty() ? Plan{} : linearise(execution_.trail(), clash);
    execution_.allowSplitSteps(false);
    if (sawRule_ && (stop == Stop::No || stop == Stop::Violation)) cuts_.check(ledger);
    if (!reversed.empty()) shortcuts ? abandonShortcuts(ledger) : runAside(reversed, ledger);
    execution_.settleGoals(counts);
  }

  void checkAssumptions(Facts& learnt, Stop stop) {
    if (!execution_.writeBounds().holdIn(execution_.graph())) learnt.insert(kAnyWritesFact);
    // A futile exchange may lie anywhere in modification order, and all before it has been checked.
    if (stop == Stop::Futile) return;
    if (const auto address = DeferredReads::findUnordered(execution_.graph()))
      learnt.insert(unorderedFact(*address, execution_.scene().symbols()));
  }

  void runAside(const Plan& plan, Ledger& ledger) {
    if (!ledger.progress.facts.empty() || (!ledger.keepsGoing() && !ledger.progress.findings.empty())) return;
    execution_.restart();
    for (const Decision& decision : plan) {
      if (!machine.threads[decision.thread]->live()) break;
      execution_.run(decision);
      if (!ledger.takeFaults()) continue;
      ledger.countStopped();
      break;
    }
    execution_.restart();
  }

  Stop runToEnd(Ledger& ledger) {
    execution_.allowSplitSteps(true);
    Stop stop = followPlan(ledger);
    // A plan that ends in an exit differs only in that from a run which has offered the overtakes.
    const bool exitWasPlanned = machine.program.exited;
    if (stop == Stop::No) stop = extend(ledger);
    if (stop == Stop::Hopeless) ledger.countBlocked();
    if (stop == Stop::Violation) ledger.countStopped();
    if (stop == Stop::No) {
      if (!exitWasPlanned) offerOvertakes();
      const Ending ending = ledger.finish();
      if (ending != Ending::Blocked && ending != Ending::Dropped &&
          !execution_.settings().graphsFile.empty()) {
        appendGraphLine(execution_.trail(), execution_.settings().graphsFile);
      }
    }
    return stop;
  }

  Stop followPlan(Ledger& ledger) {
    Plan& plan = agenda_.plan();
    execution_.returnTo(agenda_.takeUnchanged());
    failed_.reset();
    picker_.reset();
    execution_.takeClash();
    if (takeFaults(ledger)) return Stop::Violation;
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
      } else if (!failed_.tryOut(pending, decision, revisits && execution_.size() + 1 == planned)) {
        return Stop::Futile;
      }
      if (takeFaults(ledger)) return Stop::Violation;
    }
    const Iteration* iteration = execution_.stopping(execution_.current());
    return iteration != nullptr && failed_.isHopeless(*iteration) ? Stop::Hopeless : Stop::No;
  }

  /// Whether it writes the value that it reads, as a failed test-and-set does.
  bool rewrites(const Pending& pending, const Decision& decision) const {
    const Value value = valueAt(execution_.graph(), pending, decision.source);
    return pending.operation->kind == OpKind::Update &&
           pending.operation->outcome(value, decision.variant).written == value;
  }

  // A revisit can keep half of a step. No script can, so a fault waits to see how that step ends.
  bool takeFaults(Ledger& ledger) const {
    return (machine.program.conflicted || picker_.halfwayBesideFault() == nullptr) && ledger.takeFaults();
  }

  Stop extend(Ledger& ledger) {
    const EventId planned = execution_.size();
    while (Thread* thread = picker_.pick()) {
      const Pending pending = execution_.pending(*thread);
      Decision decision = execution_.newest(pending);
      const std::uint64_t key = failed_.keyOf(*thread);
      if (key != 0 && failed_.parksUntried(*thread, key)) continue;
      const std::optional<EventId> repeated = sourceToRepeat(*thread);
      if (pending.operation->kind <= OpKind::Choose) {
        const std::size_t before = agenda_.alternatives();
        dpor_.extend(pending, decision, repeated);
        if (key != 0) failed_.dropFutileReads(*thread, key, before);
        if (branchPoints != nullptr) countBranches(*thread, agenda_.alternatives() - before);
      } else if (pending.operation->kind == OpKind::Exit) {
        offerOtherExits(*thread);
      }
      sawRule_ |= pending.operation->action == Action::BeginRule;
      agenda_.plan().push_back(decision);
      failed_.run(pending, decision, repeated.has_value());
      if (takeFaults(ledger)) return Stop::Violation;
      if (ledger.overran(*thread)) return Stop::Overran;
      if (const Iteration* iteration = execution_.stopping(*thread)) {
        if (failed_.isHopeless(*iteration)) return Stop::Hopeless;
        failed_.parkIfFresh(*iteration, planned);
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
      if (&other != &first) agenda_.offer(execution_.graph(), execution_.newest(execution_.pending(other)));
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
  Cuts cuts_;
  RoleSwap roles_{execution_};
  Picker picker_{execution_};
  FailedIterations failed_{execution_, agenda_, picker_};
  bool sawRule_ = false;
};

}  // namespace

std::unique_ptr<Search> makeOptimalSearch(Execution& execution) {
  return std::make_unique<OptimalSearch>(execution);
}

}  // namespace heddle
