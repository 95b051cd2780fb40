#include <fmt/format.h>

#include <algorithm>

#include "explorer/engine/interleaving.hpp"
#include "explorer/engine/script_verbs.hpp"
#include "explorer/engine/scripts.hpp"
#include "explorer/engine/subject.hpp"
#include "explorer/model/names.hpp"

namespace heddle {
namespace {

[[noreturn]] void unfit(const Statement& statement, const std::string& why) {
  throw Uncheckable(why, statement.line);
}

bool isNumber(const Argument& argument, std::string_view name = "") {
  return argument.name == name && argument.number;
}
bool isThread(const Argument& argument) {
  return isNumber(argument) || (argument.name == "root" && !argument.number);
}
ThreadId threadIn(const Argument& argument) {
  return argument.number ? static_cast<ThreadId>(*argument.number) + 1 : kRootThread;
}

void checkShape(const Statement& statement) {
  const auto& arguments = statement.arguments;
  const auto require = [&](bool fits, const char* shape) {
    if (!fits) unfit(statement, fmt::format("expected sch.{}({})", statement.verb, shape));
  };
  const bool hasStep = !arguments.empty() && isNumber(arguments[0], "step") && arguments[0].number != 0;
  if (statement.verb == kTurnVerb) {
    const bool counted = arguments.size() == 2 && isNumber(arguments[1], "steps") && arguments[1].number != 0;
    require((arguments.size() == 1 || counted) && isThread(arguments[0]),
            "THREAD) or (THREAD, steps(N)), with N from 1");
  } else if (statement.verb == kChooseVerb) {
    require(arguments.size() == 1 && isNumber(arguments[0]), "VALUE");
  } else if (statement.verb == kWakeVerb) {
    require(arguments.size() == 1 && isThread(arguments[0]), "THREAD");
  } else if (statement.verb == kReadStaleVerb || statement.verb == kStoreBehindVerb) {
    require(arguments.size() == 2 && hasStep && isNumber(arguments[1]), "step(N), WRITES");
  } else if (statement.verb == kTimeOutVerb || statement.verb == kSpuriousVerb) {
    require(arguments.size() == 1 && hasStep, "step(N)");
  } else {
    unfit(statement, "sch." + statement.verb + " is not a statement of a script for threads");
  }
}

class ScriptFollower {
 public:
  ScriptFollower(Execution& execution, Audience& audience) : execution_(execution), audience_(audience) {}

  bool follow(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) checkShape(statement);
    for (const Statement& statement : statements) {
      if (statement.verb != kTurnVerb) {
        decisions_.push_back(&statement);
      } else if (!takeTurn(statement)) {
        return false;
      }
    }
    if (!decisions_.empty()) unfit(*decisions_.front(), "no turn follows this statement");
    return followDefault();
  }

 private:
  bool takeTurn(const Statement& turn) {
    const ThreadId id = threadIn(turn.arguments[0]);
    if (machine.program.exited) unfit(turn, "the program has already exited");
    if (id >= machine.program.threads) unfit(turn, threadName(id) + " has not been started");
    Thread& thread = *machine.threads[id];
    const std::optional<std::uint64_t> count =
        turn.arguments.size() == 2 ? turn.arguments[1].number : std::nullopt;
    if (count > execution_.settings().maxSteps + machine.soloSteps)
      unfit(turn, "that is more steps than --max-steps allows");
    audience_.beginTurn(thread, &turn);
    steps_ = std::min(soloSteps_, count.value_or(soloSteps_));
    soloSteps_ -= steps_;
    while (soloSteps_ == 0 && execution_.size() < execution_.settings().maxSteps) {
      const bool midStep =
          &thread == &execution_.current() && execution_.midStep() && Execution::canRun(thread);
      const bool spins = thread.live() && execution_.spins().stopping(thread) != nullptr;
      if (!midStep && (count ? steps_ == *count : steps_ != 0 && (endsTurn(thread) || spins))) break;
      if (machine.program.exited || !Execution::canRun(thread)) {
        unfit(turn, fmt::format("{} {}{}", threadName(id), thread.live() ? "is blocked" : "has ended",
                                steps_ == 0 ? "" : fmt::format(" after {} of these steps", steps_)));
      }
      steps_ += midStep ? 0 : 1;
      const Pending pending = execution_.pending(thread);
      if (!audience_.step(pending, decide(thread, pending))) return false;
    }
    if (!decisions_.empty() && soloSteps_ == 0)
      unfit(*decisions_.front(), "the turn that follows has no such decision");
    return true;
  }

  const Statement* take(const char* verb, bool forThisStep) {
    const auto found = std::ranges::find_if(decisions_, [&](const Statement* statement) {
      return statement->verb == verb && (!forThisStep || statement->arguments[0].number == steps_);
    });
    if (found == decisions_.end()) return nullptr;
    const Statement* statement = *found;
    decisions_.erase(found);
    return statement;
  }

  Decision decide(const Thread& thread, const Pending& pending) {
    const Operation& operation = *pending.operation;
    Decision wanted = execution_.newest(pending);
    if (decisions_.empty()) return wanted;
    const Statement* reason = nullptr;
    if (const char* verb = staleVerbFor(operation);
        verb != nullptr && (reason = take(verb, true)) != nullptr) {
      wanted.source -= static_cast<std::uint32_t>(*reason->arguments[1].number);
    }
    std::optional<Cause> cause;
    const auto candidates = candidatesToWake(thread);
    if (const Statement* choice = operation.action == Action::Choice ? take(kChooseVerb, false) : nullptr) {
      wanted.variant = static_cast<std::uint32_t>(*(reason = choice)->arguments[0].number);
    } else if (const Statement* wake = candidates.empty() ? nullptr : take(kWakeVerb, false)) {
      const auto woken = std::ranges::find(candidates, threadIn((reason = wake)->arguments[0]), &Thread::id);
      wanted.variant = static_cast<std::uint32_t>(woken - candidates.begin());
    } else if (operation.action == Action::Patience || operation.action == Action::CompareExchange) {
      if (const Statement* timeOut = take(kTimeOutVerb, true)) {
        reason = timeOut, cause = Cause::TimeOut;
      } else if (const Statement* spurious = take(kSpuriousVerb, true)) {
        reason = spurious, cause = Cause::Spurious;
      }
    }
    if (reason == nullptr) return wanted;
    std::optional<Decision> found;
    forEachMove(
        execution_.graph(), execution_.semantics(), pending, false,
        [&](std::uint32_t source, std::uint32_t variant, const Outcome& outcome) {
          if (source != wanted.source || (cause ? outcome.cause != *cause : variant != wanted.variant))
            return;
          (found = wanted)->variant = variant;
        });
    if (!found)
      unfit(*reason,
            fmt::format("that can't happen at this step, under the model {}", name(execution_.model())));
    return *found;
  }

  bool followDefault() {
    for (const Thread* previous = nullptr; execution_.size() < execution_.settings().maxSteps;) {
      Thread* thread = pickByDefault(execution_);
      if (thread == nullptr) return true;
      if (std::exchange(previous, thread) != thread) audience_.beginTurn(*thread, nullptr);
      const Pending pending = execution_.pending(*thread);
      if (!audience_.step(pending, execution_.newest(pending))) return false;
    }
    return false;
  }

  Execution& execution_;
  Audience& audience_;
  std::vector<const Statement*> decisions_;
  std::uint64_t soloSteps_ = machine.soloSteps;  ///< Those that have run but are in no turn yet.
  std::uint64_t steps_ = 0;
};

}  // namespace

bool followScript(Execution& execution, const std::vector<Statement>& statements, Audience& audience) {
  return ScriptFollower(execution, audience).follow(statements);
}

}  // namespace heddle
