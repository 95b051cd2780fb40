#include "reductions/strategies/tree_search.hpp"
#include "reductions/graph/graph_lines.hpp"

namespace heddle {

Work TreeSearch::explore(const Work& work, Results& results) {
  reset();
  Frontier rest;
  bool answering = false;
  bool followsLast = false;
  work.frontier.forEachShared([&](const Plan& plan, std::size_t shared) {
    if (answering) return rest.add(plan, std::exchange(followsLast, true) ? shared : 0);
    workList_.start(plan);
    do {
      runPlan(results);
      answering = results.wantsAnswer();
    } while (!answering && workList_.advance());
    if (results.abandonsWork() || !results.progress.facts.empty()) workList_.clear();
    if (answering) rest = workList_.drain();
    if (std::exchange(isPutBack_, false)) rest.add(plan);
  });
  return {rest};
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
  BranchPoint& point = (*branchPoints_)[where.file + ":" + std::to_string(where.line)];
  point.where = where;
  point.alternatives += alternatives;
}

}  // namespace heddle
