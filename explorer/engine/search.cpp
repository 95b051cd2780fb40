#include "explorer/engine/search.hpp"

namespace heddle {

Frontier Search::explore(const Frontier& work, Ledger& ledger) {
  Frontier rest;
  bool answering = false;
  work.forEach([&](const Plan& plan) {
    if (answering) return rest.add(plan);
    agenda_.start(plan);
    do {
      runPlan(ledger);
      answering = ledger.wantsAnswer();
    } while (!answering && agenda_.advance());
    if (ledger.abandonsWork() || !ledger.progress.facts.empty()) agenda_.clear();
    if (answering) rest = agenda_.drain();
  });
  return ledger.abandonsWork() ? Frontier{} : rest;
}

Frontier Search::expand(const Plan& plan, Ledger& ledger) {
  agenda_.start(plan);
  runPlan(ledger);
  if (ledger.abandonsWork() || !ledger.progress.facts.empty()) agenda_.clear();
  return agenda_.drain();
}

void Search::countBranches(Thread& thread, std::size_t alternatives) {
  if (alternatives == 0) return;
  const SourceLine where = execution_.scene().symbols().userLine(stackOf(thread));
  BranchPoint& point = (*branchPoints)[where.file + ":" + std::to_string(where.line)];
  point.where = where;
  point.alternatives += alternatives;
}

}  // namespace heddle
