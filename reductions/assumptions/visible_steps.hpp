// Compares runs without the steps that no other thread can tell from none.
//
// A pause or a sleep orders nothing. A load of a location whose writes all happen before it has one value and
// teaches nothing, like a plain read that does not race. So a run that has more or fewer of these, as after a
// calibration or a check for a profiler's hook, offers the same choices. That does not hold where a switch
// point matters by itself: for a rule, a bound on preemptions, a hand-written schedule or `--patience`.
#pragma once

#include <optional>

#include "reductions/execution.hpp"

namespace heddle {

class VisibleSteps {
 public:
  [[nodiscard]] static bool applyTo(const Execution& execution);

  /// Runs the plan, which has to fit, from the beginning.
  VisibleSteps(Execution& execution, const Plan& plan);

  /// Runs from the beginning, under whatever clock there now is. If that has the same visible steps and the
  /// same end, returns all that it ran.
  std::optional<Plan> repeat();

 private:
  struct Step {
    Decision decision;
    std::uint64_t request = 0;
    bool writes = false;
    bool isVisible = true;
  };

  [[nodiscard]] bool isInvisible(const Operation& operation, LocationId location, EventId previous) const;
  /// False unless the thread waits at an invisible step, which it then takes.
  bool takeInvisibleStep(const ThreadView& thread);
  void passInvisibleSteps(const ThreadView& thread);
  bool follow(const Step& step);
  [[nodiscard]] std::uint64_t digestOfEnd() const;

  Execution& execution_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> newestRanks_;  ///< By location, at the end.
  std::vector<bool> endsInvisibly_;         ///< By thread: it is left at such a step.
  std::uint64_t end_ = 0;
};

/// Tells apart the pending operations that extend a graph in different ways.
std::uint64_t digestOfRequest(const Execution& execution, const ThreadView& thread);
/// The same for what has come of the run so far, if that began with `restartForComparison`.
std::uint64_t digestOfOutcome(const Execution& execution);
void restartForComparison(Execution& execution);

}  // namespace heddle
