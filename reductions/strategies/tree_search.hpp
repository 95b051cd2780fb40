// A depth-first search whose state is an workList, so that any part of it can be handed to another worker.
#pragma once

#include "reductions/results.hpp"
#include "reductions/graph/work_list.hpp"

namespace heddle {

class Search {
 public:
  explicit Search(Execution& execution) : execution_(execution) {}
  virtual ~Search() = default;

  /// Explores until the results wants an answer, and returns what is left.
  Frontier explore(const Frontier& work, Results& results);
  /// Runs one plan to its end, and returns the alternatives that it opens.
  Frontier expand(const Plan& plan, Results& results);
  /// Call after anything else has moved the execution.
  virtual void reset() = 0;

  /// If set, counts the alternatives found at each line. That is slow.
  std::map<std::string, BranchPoint>* branchPoints = nullptr;

 protected:
  /// Brings the execution to the workList's plan, and extends both as far as they go.
  virtual void runPlan(Results& results) = 0;
  void countBranches(Thread& thread, std::size_t alternatives);

  Execution& execution_;
  WorkList workList_;
};

/// One execution for each trace.
std::unique_ptr<Search> makeOptimalSearch(Execution& execution);
/// Every interleaving, within the bound on preemptions if there is one.
std::unique_ptr<Search> makeInterleavingSearch(Execution& execution);

/// Runs the seeds of a random or PCT search until the results wants an answer, and returns what is left.
Work sample(Execution& execution, Work work, Results& results);

/// Forecasts the work from random descents into it.
reply::Forecast forecast(Execution& execution, Search& search, const request::Estimate& request);

}  // namespace heddle
