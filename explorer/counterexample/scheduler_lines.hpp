// Spells out what a hand-written schedule left open as calls to its scheduler, so that the test fails in the
// same way by itself once they are pasted in.
#pragma once

#include "explorer/counterexample/scripts.hpp"
#include "explorer/worker/symboliser.hpp"
#include "runtime/host/schedulers.hpp"

namespace heddle {

class SchedulerLines {
 public:
  SchedulerLines(Execution& execution, Symboliser& symboliser)
      : execution_(execution), symboliser_(symboliser) {}

  /// Call around each event of a run.
  void beforeEvent(const Pending& pending, const Decision& decision);
  void afterEvent();

  /// C++ statements, or nothing if there are none to add.
  [[nodiscard]] std::string text(ViolationKind kind) const;

 private:
  struct Turn {
    const Member* member = nullptr;
    std::uint32_t firstStep = 0;
    std::uint32_t firstAccess = 0;
    std::uint32_t steps = 0;
    std::uint32_t accesses = 0;
    bool endsByItself = false;  ///< At a switchContext(), the thread's end or a violation.
    bool endsAtAccess = false;
    SourceLine where;
    std::vector<Statement> decisions;
  };

  /// A turn that the test gives itself, of which only the decisions are open.
  struct WrittenTurn {
    const Member* member = nullptr;
    std::uint32_t firstStep = 0;
    std::vector<Statement> decisions;
    std::optional<SourceLine> call;  ///< Known once a decision differs from a direct run's.
  };

  void addDecisions(const Member& member, std::uint32_t firstStep, const Pending& pending,
                    const Decision& decision, std::vector<Statement>& decisions);
  void noteWrittenTurn(const Member& member, const Pending& pending, const Decision& decision);
  void noteGap(const ThreadView& thread, const Pending& pending, const Decision& decision);
  [[nodiscard]] bool isStale(const Pending& pending, const Decision& decision) const;
  SourceLine lineOf(const ThreadView& thread);
  /// Whether its threads ran one after the other, as they do by themselves.
  [[nodiscard]] bool isDefault(const Scheduler& scheduler) const;

  Execution& execution_;
  Symboliser& symboliser_;
  DecisionWriter decisions_{execution_};
  std::vector<WrittenTurn> writtenTurns_;
  std::vector<Turn> turns_;
  std::vector<std::string> gaps_;  ///< What the run did that no call to a scheduler can say.
  bool inTurn_ = false;
  bool weak_ = false;
  std::map<const Scheduler*, SourceLine> joins_;
};

/// The step of its turn that the member's pending operation begins or belongs to.
std::uint64_t stepOfTurn(const Member& member, std::uint32_t firstStep);

}  // namespace heddle
