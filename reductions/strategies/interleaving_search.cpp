// Every interleaving; or, within a bound on preemptions, those that turns.hpp leaves. A decision's stamp
// counts the preemptions up to it.
#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/tree_search.hpp"
#include "reductions/strategies/turns.hpp"

namespace heddle {
namespace {

class InterleavingSearch final : public TreeSearch {
 public:
  using TreeSearch::TreeSearch;

  void reset() override {
    execution_.checkRulesAtEachStep(true);
    workList_.clear();
  }

 private:
  enum class Next : std::uint8_t { Event, End, Needless };

  void runPlan(Results& results) override {
    turns_.postponesIdleTurns = reduces_ && !execution_.settings().keepGoing &&
                                execution_.settings().enables(Pruning::IdleTurns) &&
                                !hasFact(results.knownFacts(), FactKind::IdleTurnsMatter);
    const bool isNeedless = runToEnd(results) == Next::Needless;
    if (isNeedless) results.countBlocked();
    if (turns_.postponesIdleTurns && (execution_.sawRule() || !execution_.takeClash().empty()))
      results.learn({FactKind::IdleTurnsMatter});
    execution_.settleGoals(!isNeedless && !execution_.status().dropped);
  }

  Next runToEnd(Results& results) {
    Plan& plan = workList_.plan();
    execution_.returnTo(workList_.takeUnchanged());
    while (!results.takeFaults()) {
      if (const Next next = execution_.size() == plan.size() ? branch() : Next::Event; next != Next::Event) {
        if (next == Next::End && results.finish() == Ending::Complete) logGraph(results);
        return next;
      }
      run(plan[execution_.size()]);
      if (results.overran(execution_.current())) return Next::End;
      // It may go on later, and so is not seen at the end of the run.
      if (execution_.settings().preemptions) results.noteIfCut(execution_.current());
    }
    results.countStopped();
    return Next::End;
  }

  void run(const Decision& decision) {
    const Pending pending = execution_.expect(decision);
    if (!reduces_) return execution_.run(pending, decision);
    const ThreadView& thread = execution_.thread(decision.thread);
    turns_.beforeEvent(thread, !mayRun(thread) || thread.pending->isExpiry());
    execution_.run(pending, decision);
    turns_.afterEvent(switchCost(mayRun(thread)));
  }

  // Without a bound a spinner never needs to go on: some other interleaving spares it the iteration.
  // Within one that interleaving may be too dear, so it goes on once something has changed.
  bool mayRun(const ThreadView& thread) {
    if (!execution_.canRun(thread) || thread.pending->kind == OpKind::Exit) return false;
    const Iteration* iteration = execution_.stutters().stopping(thread);
    if (iteration == nullptr) return true;
    bool ordinary = execution_.settings().preemptions && !iteration->isVoluntary;
    execution_.stutters().forEachEvent(*iteration,
                                       [&](EventId id) { ordinary &= !execution_.graph()[id].notMoMaximal; });
    return ordinary && !execution_.stutters().isCurrent(*iteration);
  }

  // A wait that ends with no notification is over at once in the graph, but the thread has blocked in it.
  bool givesWay(const ThreadView& current) const {
    if (current.pending->action == Action::Yield || wouldTimeOut(execution_, current)) return true;
    const Trail& trail = execution_.trail();
    for (EventId id = current.epoch; id != 0; id = trail.graph[id].previous) {
      if (trail.details[id].action == Action::Patience && trail.graph[id].cause != Cause::Ordinary)
        return trail.details[trail.graph[id].previous].action != Action::Sleep;
      if (!trail.details[id].continuesStep) return false;
    }
    return false;
  }

  [[nodiscard]] SwitchCost switchCost(bool continues) const {
    if (continues && execution_.midStep()) return SwitchCost::Impossible;
    return continues && !givesWay(execution_.current()) ? SwitchCost::Preemption : SwitchCost::Free;
  }

  /// Leaves in `others_` the threads to switch to. False if any had to be left out.
  bool findOthers(bool continues) {
    const ThreadView& current = execution_.current();
    for (ThreadView* thread : execution_.remainingThreads()) {
      if (thread != &current && mayRun(*thread)) others_.push_back(thread);
    }
    if (!reduces_ || (continues && others_.empty())) return true;
    const auto idlesBeside = [&](const ThreadView* thread) { return turns_.idlesBeside(*thread); };
    if ((continues && idlesBeside(&current)) || std::ranges::any_of(others_, idlesBeside) ||
        turns_.endsNeedlessly()) {
      others_.clear();
      return false;
    }
    return std::erase_if(others_, [&](ThreadView* thread) { return turns_.resumesNeedlessly(*thread); }) == 0;
  }

  Next branch() {
    if (execution_.status().exited) return Next::End;
    if (reduces_ && execution_.size() != 0 && turns_.isNeedless()) return Next::Needless;
    Plan& plan = workList_.plan();
    const std::uint32_t spent = plan.empty() ? 0 : plan.back().stamp;
    const auto offerMovesOf = [&](ThreadView& thread, std::uint32_t preemptions) {
      const std::size_t before = workList_.alternatives();
      forEachMoveOf(execution_, thread, [&](Move move) {
        move.decision.stamp = preemptions;
        plan.size() == execution_.size() ? plan.push_back(move.decision)
                                         : workList_.offer(execution_.graph(), move.decision);
      });
      if (branchPoints_ != nullptr) countBranches(thread, workList_.alternatives() - before);
    };
    ThreadView& current = execution_.current();
    const bool continues = mayRun(current);
    if (continues) offerMovesOf(current, spent);
    const SwitchCost price = switchCost(continues);
    const std::uint32_t cost = spent + (price == SwitchCost::Preemption ? 1 : 0);
    if (price != SwitchCost::Impossible && cost <= execution_.settings().preemptions.value_or(cost)) {
      others_.clear();
      const bool hasAll = findOthers(continues);
      for (ThreadView* thread : others_) offerMovesOf(*thread, cost);
      if (!hasAll && plan.size() == execution_.size()) return Next::Needless;
    }
    if (plan.size() == execution_.size())
      forEachExitingThread(execution_, [&](ThreadView& exiting) { offerMovesOf(exiting, spent); });
    if (ThreadView* cut = plan.size() == execution_.size() ? cutLoopToFollow(execution_) : nullptr)
      offerMovesOf(*cut, spent);
    return plan.size() > execution_.size() ? Next::Event : Next::End;
  }

  const bool reduces_ =
      execution_.settings().preemptions && execution_.settings().reduction != Reduction::None;
  Turns turns_{execution_};
  std::vector<ThreadView*> others_;
};

}  // namespace

std::unique_ptr<TreeSearch> makeInterleavingSearch(Execution& execution) {
  return std::make_unique<InterleavingSearch>(execution);
}

}  // namespace heddle
