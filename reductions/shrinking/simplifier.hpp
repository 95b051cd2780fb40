// Shrinks a failing schedule by editing it, in a time that does not depend on how many schedules there are.
#pragma once

#include "reductions/shrinking/guided_run.hpp"
#include "reductions/shrinking/schedule_cost.hpp"

namespace heddle {

class Simplifier {
 public:
  Simplifier(Execution& execution, GuidedRunner& runner, Counterexample& best)
      : execution_(execution), runner_(runner), best_(best) {}

  /// Offers the steps of a failing plan that the violation depends on, in few turns. This takes three runs.
  /// False if the plan does not fail.
  bool offerReordered(const Plan& plan);
  /// Improves the best schedule until no edit does, or it `isLate`.
  void simplify(const std::function<bool()>& isLate);

 private:
  /// With `strict` unset, other violations may lie on the way.
  bool fails(const Plan& plan, bool strict);
  /// Of the present run, which has just failed.
  [[nodiscard]] std::vector<EventId> neededEvents() const;
  void adoptBest();
  bool tryGuide(const Guide& guide);
  bool dropOddities();
  bool mergeTurns(std::size_t width);
  bool dropLastTurns();

  Execution& execution_;
  GuidedRunner& runner_;
  Counterexample& best_;
  std::function<bool()> isLate_;
  Guide guide_;                      ///< Of the best schedule.
  std::vector<std::size_t> bounds_;  ///< Where each of its turns begins, and its end.
};

}  // namespace heddle
