// A speculative assumption is proposed from a run, checked in every run, and withdrawn by a restart.
//
// To propose or withdraw one is to learn a fact, and any new fact starts the search again. So a finished
// search has rested only on what held in all of its runs, and its counts do not depend on who learnt what.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

/// How a run of the optimal search has ended.
struct RunSummary {
  bool isFirst = false;
  bool complete = false;
  bool stuttered = false;  ///< Given up at its last decision, which only sent a loop round again.
};

class Assumption {
 public:
  virtual ~Assumption() = default;

  /// Call before the first run of a search. It may make runs of its own, and learn facts from them.
  virtual void propose(Results& /*results*/) {}
  /// Call before a join that extends a run.
  virtual void checkBeforeJoin(const ThreadView& /*joiner*/, Results& /*results*/) {}
  /// Call after each run.
  virtual void check(const RunSummary& run, Results& results) = 0;
  /// For a run that has gone wrong. True if it may be to blame, in which case it is withdrawn.
  virtual bool takeBlame(Results& /*results*/) { return false; }
};

std::unique_ptr<Assumption> makeWriteBoundsAssumption(Execution& execution);
std::unique_ptr<Assumption> makeOrderedWritesAssumption(Execution& execution);
std::unique_ptr<Assumption> makeEquivalencesAssumption(Execution& execution);
std::unique_ptr<Assumption> makeGrouping(Execution& execution);

/// In the order in which they are proposed and checked.
inline constexpr std::array kAssumptions = {makeWriteBoundsAssumption, makeOrderedWritesAssumption,
                                            makeEquivalencesAssumption, makeGrouping};

/// Puts the facts into force, and the execution at its beginning. Only speculative ones can be taken back.
/// Throws `Uncheckable` for one that makes no sense for this binary.
void applyFacts(const Facts& facts, Execution& execution);

}  // namespace heddle
