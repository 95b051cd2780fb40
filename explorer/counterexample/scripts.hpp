// Between plans and scripts. docs/scripts.md describes the statements.
#pragma once

#include <functional>

#include "explorer/protocol/script.hpp"
#include "reductions/execution.hpp"
#include "runtime/host/host.hpp"

namespace heddle {

/// Runs the plan from the beginning, and spells it out.
std::vector<Statement> toStatements(Execution& execution, const Plan& plan);

/// Spells out the decisions of a turn other than who runs.
class DecisionWriter {
 public:
  explicit DecisionWriter(Execution& execution) : execution_(execution) {}

  void beginStep() { freshInStep_.clear(), chances_ = readings_ = 0; }
  /// Call before the decision is run.
  void add(const Pending& pending, const Decision& decision, std::uint64_t stepOfTurn,
           std::vector<Statement>& statements);

 private:
  Execution& execution_;
  std::vector<Statement> freshInStep_;
  std::uint64_t chances_ = 0;
  std::uint64_t readings_ = 0;
};

/// Told of each part of a replay.
class Audience {
 public:
  virtual ~Audience() = default;
  /// `turn` is the script's statement, or null where the default schedule has taken over.
  virtual void beginTurn(ThreadView& thread, const Statement* turn) = 0;
  /// Must run the decision. False if the replay is to end.
  virtual bool step(const Pending& pending, const Decision& decision) = 0;
};

/// Follows the statements from the execution's beginning, then the default schedule. True if it went on
/// until no thread could. Throws `Uncheckable` if a statement does not fit.
bool followScript(Execution& execution, const std::vector<Statement>& statements, Audience& audience);

}  // namespace heddle
