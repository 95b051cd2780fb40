// Every interleaving, with no reduction. A decision's stamp counts the preemptions up to it.
#include "reductions/strategies/interleaving.hpp"
#include "reductions/strategies/tree_search.hpp"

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
  void runPlan(Results& results) override {
    runToEnd(results);
    execution_.settleGoals(!execution_.program().status().dropped);
  }

  void runToEnd(Results& results) {
    Plan& plan = workList_.plan();
    execution_.returnTo(workList_.takeUnchanged());
    while (!results.takeFaults()) {
      if (execution_.size() == plan.size() && !branch()) {
        if (results.finish() == Ending::Complete) logGraph(results);
        return;
      }
      execution_.run(plan[execution_.size()]);
      if (results.overran(execution_.current())) return;
    }
    results.countStopped();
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

  bool branch() {
    if (execution_.program().status().exited) return false;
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
    const std::uint32_t cost = spent + (continues && !givesWay(current) ? 1 : 0);
    if (!(continues && execution_.midStep()) && cost <= execution_.settings().preemptions.value_or(cost)) {
      for (ThreadView* thread : execution_.remainingThreads()) {
        if (thread != &current && mayRun(*thread)) offerMovesOf(*thread, cost);
      }
    }
    if (plan.size() == execution_.size())
      forEachExitingThread(execution_, [&](ThreadView& exiting) { offerMovesOf(exiting, spent); });
    if (ThreadView* cut = plan.size() == execution_.size() ? cutLoopToFollow(execution_) : nullptr)
      offerMovesOf(*cut, spent);
    return plan.size() > execution_.size();
  }
};

}  // namespace

std::unique_ptr<TreeSearch> makeInterleavingSearch(Execution& execution) {
  return std::make_unique<InterleavingSearch>(execution);
}

}  // namespace heddle
