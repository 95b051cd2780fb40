#include "reductions/strategies/tree_search.hpp"

namespace heddle {

Frontier Search::explore(const Frontier& work, Results& results) {
  Frontier rest;
  bool answering = false;
  work.forEach([&](const Plan& plan) {
    if (answering) return rest.add(plan);
    workList_.start(plan);
    do {
      runPlan(results);
      answering = results.wantsAnswer();
    } while (!answering && workList_.advance());
    if (results.abandonsWork() || !results.progress.facts.empty()) workList_.clear();
    if (answering) rest = workList_.drain();
  });
  return results.abandonsWork() ? Frontier{} : rest;
}

Frontier Search::expand(const Plan& plan, Results& results) {
  workList_.start(plan);
  runPlan(results);
  if (results.abandonsWork() || !results.progress.facts.empty()) workList_.clear();
  return workList_.drain();
}

void Search::countBranches(Thread& thread, std::size_t alternatives) {
  if (alternatives == 0) return;
  const SourceLine where = execution_.symboliser().symbols().userLine(stackOf(thread));
  BranchPoint& point = (*branchPoints)[where.file + ":" + std::to_string(where.line)];
  point.where = where;
  point.alternatives += alternatives;
}

}  // namespace heddle
