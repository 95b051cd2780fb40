#include "reductions/strategies/tree_search.hpp"
#include "reductions/graph/graph_lines.hpp"
#include "reductions/strategies/scouting.hpp"

namespace heddle {
namespace {

std::string choiceAt(const Execution& execution, const ThreadView& thread) {
  const Operation& operation = *thread.pending;
  if (operation.action == Action::ReadClock) return "orders of clock readings";
  if (operation.accessesMemory())
    return (operation.kind == OpKind::Load ? "values of " : "orders of ") +
           execution.names().objectName(thread);
  if (operation.kind != OpKind::Choose) return "orders of threads";
  const Cause cause = operation.outcome(0, 1).cause;
  if (cause == Cause::Ordinary) return "choices";
  return cause == Cause::Spurious ? "spurious wake-ups" : cause == Cause::TimeOut ? "time-outs" : "stalls";
}

}  // namespace

Work TreeSearch::explore(const Work& work, Results& results) {
  reset();
  Frontier rest;
  bool answering = false;
  bool followsLast = false;
  bool isFirst = true;
  work.frontier.forEachShared([&](const Plan& plan, std::size_t shared) {
    if (answering) return rest.add(plan, std::exchange(followsLast, true) ? shared : 0);
    workList_.start(plan);
    do {
      workList_.plan().empty() ? runFirstPlan(results) : runPlan(results);
      if (std::exchange(isFirst, false)) results.repayFirstRun();
      answering = results.wantsAnswer();
    } while (!answering && workList_.advance());
    if (results.abandonsWork() || !results.progress.facts.empty()) workList_.clear();
    if (answering) rest = workList_.drain();
    if (std::exchange(isPutBack_, false)) rest.add(plan);
  });
  return {rest};
}

// A sample would stray beyond a bound on preemptions, and may not be run with split locations.
void TreeSearch::runFirstPlan(Results& results) {
  results.watchForStarvation(!results.isTrial() && !execution_.settings().preemptions &&
                             !execution_.splitsLocations());
  try {
    runPlan(results);
    results.watchForStarvation(false);
  } catch (const Starvation&) {
    results.watchForStarvation(false);
    scout(execution_, results);
    reset();
    workList_.start({});
    results.progress.findings.empty() && results.progress.facts.empty() ? runPlan(results) : putBack();
  }
}

Frontier TreeSearch::expand(const Plan& plan, Results& results) {
  workList_.start(plan);
  runPlan(results);
  if (results.abandonsWork() || !results.progress.facts.empty()) workList_.clear();
  return workList_.drain();
}

void TreeSearch::logGraph(const Results& results) const {
  const std::string& file = execution_.settings().graphsFile;
  if (!file.empty() && !results.isTrial()) appendGraphLine(execution_.trail(), file);
}

void TreeSearch::countBranches(const ThreadView& thread, std::size_t alternatives) {
  if (alternatives == 0) return;
  const SourceLine where = execution_.lineOf(thread);
  std::string choice = choiceAt(execution_, thread);
  BranchPoint& point = (*branchPoints_)[where.file + ":" + std::to_string(where.line) + choice];
  point.where = where;
  point.choice = std::move(choice);
  point.alternatives += alternatives;
}

}  // namespace heddle
