// Checks the rules in every state of an execution, not only those that its own order went through.
//
// A state is a set of steps that is closed under program order and reads-from. Only steps that change what
// a rule reads tell states apart, and each set of those is reached by running the test to it, because
// libraries write to memory with no hook.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

class RuleStates {
 public:
  explicit RuleStates(Execution& execution) : execution_(execution) {}

  /// Leaves the execution at its beginning. A broken rule takes the place of the run's own violation, which
  /// it may precede in a script.
  void check(Results& results);

 private:
  /// An event of the original execution.
  struct Original {
    ThreadView* thread = nullptr;
    Decision decision;
    Event event;
    EventId stepEnd = 0;
    Action action = Action::Atomic;
  };
  using Cut = std::vector<EventId>;  ///< A clock of the original execution.

  void remember();
  void findRelevantSteps();
  [[nodiscard]] Cut closure(Cut cut, EventId id) const;
  [[nodiscard]] bool holds(const Cut& cut, EventId id) const { return id <= cut[events_[id].event.thread()]; }
  void runUpTo(const Cut& from, const Cut& to);
  /// False if the enumeration is to stop.
  bool visit(const Cut& cut, std::size_t next, Results& results);

  Execution& execution_;
  std::vector<Original> events_;
  std::vector<Cut> porf_;
  std::vector<EventId> stopped_;
  std::vector<EventId> relevant_;
  std::vector<EventId> originalOf_;  ///< By event of the graph being built.
  std::size_t knownWords_ = 0;
};

}  // namespace heddle
