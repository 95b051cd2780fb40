// A depth-first search whose state is a work list, so that any part of it can be handed to another worker.
#pragma once

#include "reductions/graph/work_list.hpp"
#include "reductions/strategies/strategy.hpp"

namespace heddle {

class TreeSearch : public Strategy {
 public:
  explicit TreeSearch(Execution& execution) : execution_(execution) {}

  Work explore(const Work& work, Results& results) override;
  /// From random descents into the work.
  reply::Forecast estimate(const request::Estimate& request) final;
  /// Runs one plan to its end, and returns the alternatives that it opens.
  Frontier expand(const Plan& plan, Results& results);
  /// Call after anything else has moved the execution.
  virtual void reset() = 0;

 protected:
  /// Brings the execution to the work list's plan, and extends both as far as they go.
  virtual void runPlan(Results& results) = 0;
  /// Leaves the plan to be run by a later request.
  void putBack() { isPutBack_ = true; }
  void countBranches(const ThreadView& thread, std::size_t alternatives);
  /// Call at the end of a complete run.
  void logGraph(const Results& results) const;

  Execution& execution_;
  WorkList workList_;
  /// If set, counts the alternatives found at each line. That is slow.
  std::map<std::string, BranchPoint>* branchPoints_ = nullptr;

 private:
  void runFirstPlan(Results& results);

  bool isPutBack_ = false;
};

/// One execution for each trace.
std::unique_ptr<TreeSearch> makeOptimalSearch(Execution& execution);
/// Every interleaving, within the bound on preemptions if there is one.
std::unique_ptr<TreeSearch> makeInterleavingSearch(Execution& execution);

}  // namespace heddle
