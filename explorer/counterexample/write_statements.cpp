#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "explorer/counterexample/repeated_attempts.hpp"
#include "explorer/counterexample/script_verbs.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "explorer/protocol/duration.hpp"
#include "explorer/script/repeat_statement.hpp"

namespace heddle {
namespace {

Argument threadArgument(ThreadId thread) {
  return thread == kRootThread ? Argument{.name = "root"} : Argument{.number = thread - 1};
}

/// Moves a decision up to its thread's previous one. A script names a stall by its step, and a stall commutes
/// with what other threads did in between: it touches only its own thread's clock.
Plan rejoinStep(Plan plan, std::ptrdiff_t index) {
  const auto stall = plan.begin() + index;
  const auto previous =
      std::ranges::find(std::reverse_iterator(stall), plan.rend(), stall->thread, &Decision::thread);
  std::rotate(previous.base(), stall, stall + 1);
  return plan;
}

class StatementWriter {
 public:
  explicit StatementWriter(Execution& execution)
      : execution_(execution), steps_(execution_.program().view().soloSteps) {}

  std::vector<Statement> write(const Plan& plan) {
    execution_.restart();
    for (const Decision& decision : plan) {
      const ThreadView& thread = execution_.program().thread(decision.thread);
      // A replay may not know that the others stand still, but ends a patient wait at its thread's turn.
      const bool expires = execution_.settings().patience && steps_ != 0 &&
                           (execution_.program().remainingWait(thread) != 0 || thread.pending->isExpiry());
      const bool beginsTurn = decision.thread != execution_.current().id || expires;
      if (beginsTurn) endTurn();
      const Pending pending = execution_.expect(decision);
      if (beginsTurn && pending.operation->action == Action::Stall)
        return StatementWriter(execution_).write(rejoinStep(plan, &decision - plan.data()));
      if (!pending.operation->continuesStep) {
        counted_ |= steps_ != 0 && (endsTurn(execution_.program(), thread) ||
                                    execution_.stutters().stopping(thread) != nullptr);
        ++steps_;
        decisions_.beginStep();
      }
      decisions_.add(pending, decision, steps_, statements_);
      if (pending.operation->accessesMemory()) repeats_.erase(decision.thread);
      const std::uint64_t before = attemptsLeftOut(execution_);
      execution_.run(pending, decision);
      if (const std::uint64_t count = attemptsLeftOut(execution_) - before)
        addRepeats(decision.thread, count);
    }
    endTurn();
    return statements_;
  }

 private:
  // A loop that yields leaves out one attempt in each step, and one statement counts them all.
  void addRepeats(ThreadId thread, std::uint64_t count) {
    const auto [entry, isNew] = repeats_.try_emplace(thread, statements_.size());
    if (isNew) statements_.push_back({kRepeatVerb, {{.name = "step", .number = steps_}, {.number = 0}}});
    *statements_[entry->second].arguments[1].number += count;
  }

  // Whether a loop is seen to spin depends on how the test was compiled, so such a turn counts its steps.
  void endTurn() {
    const ThreadView& thread = execution_.current();
    Statement turn{kTurnVerb, {threadArgument(thread.id)}};
    if (counted_ || !endsTurn(execution_.program(), thread))
      turn.arguments.push_back({.name = "steps", .number = steps_});
    statements_.push_back(turn);
    steps_ = 0;
    counted_ = false;
  }

  Execution& execution_;
  std::vector<Statement> statements_;
  DecisionWriter decisions_{execution_};
  std::map<ThreadId, std::size_t> repeats_;  ///< The statement about each thread's latest access.
  std::uint64_t steps_;
  bool counted_ = false;
};

}  // namespace

void DecisionWriter::add(const Pending& pending, const Decision& decision, std::uint64_t stepOfTurn,
                         std::vector<Statement>& statements) {
  const Operation& operation = *pending.operation;
  const Argument step{.name = "step", .number = stepOfTurn};
  if (const char* verb = staleVerbFor(operation)) {
    // Statements for one step apply to its accesses in order, so a stale one needs those before it.
    const std::uint32_t age = execution_.graph().newest(pending.location) - decision.source;
    freshInStep_.push_back({verb, {step, {.number = age}}});
    if (age != 0) std::ranges::move(std::exchange(freshInStep_, {}), std::back_inserter(statements));
  }
  if (operation.action == Action::Choice) {
    statements.push_back({kChooseVerb, {{.number = decision.variant}}});
  } else if (operation.action == Action::Stall) {
    const std::uint64_t passed = readings_++;
    if (decision.variant == 0) return;
    const auto length = static_cast<std::int64_t>(operation.outcome(0, decision.variant).written);
    const TimeUnit& unit = unitOf(length);
    statements.push_back(
        {kStallVerb, {step, {.name = std::string(unit.name), .number = length / unit.nanoseconds}}});
    if (passed != 0) statements.back().arguments.push_back({.number = passed});
  } else if (const auto candidates =
                 candidatesToWake(execution_.program(), execution_.program().thread(pending.thread));
             !candidates.empty()) {
    statements.push_back({kWakeVerb, {threadArgument(candidates[decision.variant]->id)}});
  } else if (decision.variant != 0) {
    const Cause cause =
        operation.outcome(valueAt(execution_.graph(), pending, decision.source), decision.variant).cause;
    statements.push_back({cause == Cause::TimeOut ? kTimeOutVerb : kSpuriousVerb, {step}});
    const std::uint64_t passed = operation.action == Action::Kernel ? decision.variant - 1 : chances_;
    if (passed != 0) statements.back().arguments.push_back({.number = passed});
  }
  if (mayBeExceptional(operation)) ++chances_;
}

std::vector<Statement> toStatements(Execution& execution, const Plan& plan) {
  // A replay allows no retries and knows no slow paths, and would end a turn that does not count its steps at
  // the first.
  const std::uint32_t retries = std::exchange(execution.stutters().allowedRetries, 0);
  auto depths = std::exchange(execution.stutters().slowPaths.depths, {});
  std::vector<Statement> statements = StatementWriter(execution).write(plan);
  execution.stutters().slowPaths.depths = std::move(depths);
  execution.stutters().allowedRetries = retries;
  return statements;
}

}  // namespace heddle
