#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "explorer/counterexample/repeated_attempts.hpp"
#include "explorer/counterexample/scheduler_lines.hpp"
#include "explorer/counterexample/script_verbs.hpp"
#include "explorer/counterexample/scripts.hpp"
#include "explorer/protocol/duration.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/script/repeat_statement.hpp"
#include "explorer/script/script_text.hpp"
#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

[[noreturn]] void unfit(const Statement& statement, const std::string& why) {
  if (isDirectRun()) throw Uncheckable(formatStatement(statement) + " does not fit: " + why);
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

/// Of an argument such as `seconds(2)`; 0 for any other.
Nanoseconds lengthIn(const Argument& argument) {
  const auto* unit = std::ranges::find(kTimeUnits, argument.name, &TimeUnit::name);
  const auto count = static_cast<Nanoseconds>(argument.number.value_or(0));
  return unit != kTimeUnits.end() && count <= kLongestDuration / unit->nanoseconds ? count * unit->nanoseconds
                                                                                   : 0;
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
  } else if (statement.verb == kRepeatVerb) {
    require(arguments.size() == 2 && hasStep && isNumber(arguments[1]), "step(N), ATTEMPTS");
  } else if (statement.verb == kTimeOutVerb || statement.verb == kSpuriousVerb) {
    require(hasStep && (arguments.size() == 1 || (arguments.size() == 2 && isNumber(arguments[1]))),
            "step(N)");
  } else if (statement.verb == kStallVerb) {
    require(hasStep && (arguments.size() == 2 || (arguments.size() == 3 && isNumber(arguments[2]))) &&
                lengthIn(arguments[1]) != 0,
            "step(N), milliseconds(N)), or another unit from nanoseconds to hours (up to 100000");
  } else {
    unfit(statement, "sch." + statement.verb + " is not a statement of a script for threads");
  }
}

class ScriptFollower {
 public:
  ScriptFollower(Execution& execution, Audience& audience) : execution_(execution), audience_(audience) {}

  bool follow(const std::vector<Statement>& statements) {
    stalls().clear();
    for (const Statement& statement : statements) {
      checkShape(statement);
      if (statement.verb == kStallVerb) allowStall(statement);
    }
    if (hasRepeats(statements)) attempts_.requireCounts();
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
  std::map<std::uint32_t, std::set<Nanoseconds>>& stalls() { return execution_.program().view().time.stalls; }

  void allowStall(const Statement& statement) {
    const Nanoseconds length = lengthIn(statement.arguments[1]);
    if (const auto patience = execution_.settings().patience; patience && length >= *patience)
      unfit(statement, "no thread is held up that long under --patience " + formatDuration(*patience));
    stalls()[TimeModel::kAnySite].insert(length);
  }

  /// A statement may name how many readings have passed in its step.
  Decision decideOnStall(Decision wanted) {
    const std::uint64_t passed = readings_++;
    const auto found = std::ranges::find_if(decisions_, [&](const Statement* statement) {
      const auto& arguments = statement->arguments;
      return statement->verb == kStallVerb && arguments[0].number == steps_ &&
             (arguments.size() == 3 ? arguments[2].number : 0) == passed;
    });
    if (found == decisions_.end()) return wanted;
    if (execution_.graph().stalls() >= execution_.settings().stalls)
      unfit(**found, "that is more stalls than --stalls allows");
    const std::set<Nanoseconds>& lengths = stalls()[TimeModel::kAnySite];
    wanted.variant = 1 + std::distance(lengths.begin(), lengths.find(lengthIn((*found)->arguments[1])));
    decisions_.erase(found);
    return wanted;
  }

  bool takeTurn(const Statement& turn) {
    const ThreadId id = threadIn(turn.arguments[0]);
    if (execution_.program().status().exited) unfit(turn, "the program has already exited");
    if (id >= execution_.program().status().threads) unfit(turn, threadName(id) + " has not been started");
    ThreadView& thread = execution_.program().thread(id);
    const std::optional<std::uint64_t> count =
        turn.arguments.size() == 2 ? turn.arguments[1].number : std::nullopt;
    if (count > execution_.settings().maxSteps + execution_.program().view().soloSteps)
      unfit(turn, "that is more steps than --max-steps allows");
    // A script leaves out the idle iterations of other threads, which come before such a time-out.
    if (execution_.program().remainingWait(thread) != 0) execution_.program().expire(thread);
    audience_.beginTurn(thread, &turn);
    steps_ = std::min(soloSteps_, count.value_or(soloSteps_));
    soloSteps_ -= steps_;
    while (soloSteps_ == 0 && execution_.size() < execution_.settings().maxSteps) {
      const bool midStep = attempts_.isDue(thread) || (&thread == &execution_.current() &&
                                                       execution_.midStep() && execution_.canRun(thread));
      const bool spins = thread.live() && execution_.stutters().stopping(thread) != nullptr;
      if (!midStep &&
          (count ? steps_ == *count : steps_ != 0 && (endsTurn(execution_.program(), thread) || spins)))
        break;
      if (execution_.program().status().exited || !execution_.canRun(thread)) {
        unfit(turn, fmt::format("{} {}{}", threadName(id), thread.live() ? "is blocked" : "has ended",
                                steps_ == 0 ? "" : fmt::format(" after {} of these steps", steps_)));
      }
      if (!midStep) ++steps_, chances_ = readings_ = 0;
      if (!runEvent(thread, turn)) return false;
    }
    if (!decisions_.empty() && soloSteps_ == 0)
      unfit(*decisions_.front(), "the turn that follows has no such decision");
    return true;
  }

  bool runEvent(const ThreadView& thread, const Statement& turn) {
    const Pending pending = execution_.pending(thread);
    const bool repeats = attempts_.isDue(thread);
    Decision decision = repeats ? execution_.newest(pending) : decide(thread, pending);
    if (repeats && !attempts_.repeat(pending, decision))
      unfit(turn, threadName(thread.id) + " does not repeat its attempt in this build");
    attempts_.beforeEvent(pending, decision);
    if (const Statement* repeat = take(kRepeatVerb, true))
      attempts_.expect(thread.id, *repeat->arguments[1].number);
    if (!audience_.step(pending, decision)) return false;
    if (!attempts_.afterEvent(thread.id))
      unfit(turn, "this build shortens a counted spin elsewhere; replay it with --disable bounded-spins");
    return true;
  }

  /// A time-out or spurious event may name how many chances of one have `passed` in its step.
  const Statement* take(const char* verb, bool forThisStep, std::optional<std::uint64_t> passed = {}) {
    const auto found = std::ranges::find_if(decisions_, [&](const Statement* statement) {
      if (passed && (statement->arguments.size() == 2 ? statement->arguments[1].number : 0) != passed)
        return false;
      return statement->verb == verb && (!forThisStep || statement->arguments[0].number == steps_);
    });
    if (found == decisions_.end()) return nullptr;
    const Statement* statement = *found;
    decisions_.erase(found);
    return statement;
  }

  Decision decide(const ThreadView& thread, const Pending& pending) {
    const Operation& operation = *pending.operation;
    Decision wanted = execution_.newest(pending);
    if (decisions_.empty()) return wanted;
    if (operation.action == Action::Stall) return decideOnStall(wanted);
    const Statement* reason = nullptr;
    if (const char* verb = staleVerbFor(operation);
        verb != nullptr && (reason = take(verb, true)) != nullptr) {
      wanted.source -= static_cast<std::uint32_t>(*reason->arguments[1].number);
    }
    std::optional<Cause> cause;
    const auto candidates = candidatesToWake(execution_.program(), thread);
    if (const Statement* choice = operation.action == Action::Choice ? take(kChooseVerb, false) : nullptr) {
      wanted.variant = static_cast<std::uint32_t>(*(reason = choice)->arguments[0].number);
    } else if (const Statement* wake = candidates.empty() ? nullptr : take(kWakeVerb, false)) {
      const auto woken =
          std::ranges::find(candidates, threadIn((reason = wake)->arguments[0]), &ThreadView::id);
      wanted.variant = static_cast<std::uint32_t>(woken - candidates.begin());
    } else if (operation.action == Action::Kernel) {
      // A call is a step of its own, and has a chance for each of its other results.
      if ((reason = take(kTimeOutVerb, true)) != nullptr || (reason = take(kSpuriousVerb, true)) != nullptr) {
        wanted.variant =
            1 + static_cast<std::uint32_t>(reason->arguments.size() == 2 ? *reason->arguments[1].number : 0);
      }
    } else if (mayBeExceptional(operation)) {
      const std::uint64_t passed = chances_++;
      if (const Statement* timeOut = take(kTimeOutVerb, true, passed)) {
        reason = timeOut, cause = Cause::TimeOut;
      } else if (const Statement* spurious = take(kSpuriousVerb, true, passed)) {
        reason = spurious, cause = Cause::Spurious;
      }
    }
    if (reason == nullptr) return wanted;
    std::optional<Decision> found;
    forEachMove(
        execution_.graph(), semantics(), pending, false,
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

  [[nodiscard]] Semantics semantics() const {
    return {execution_.semantics().model, !isDirectRun() ? execution_.settings().spurious : ~0U};
  }

  /// Follows the statements that a test, run directly, has made about a turn of its scheduler.
  Decision decideAsWritten(const ThreadView& thread, const Pending& pending) {
    const Member* member = memberOf(thread);
    if (member == nullptr) return execution_.newest(pending);
    std::erase_if(writtenDecisions(), [&](const WrittenDecision& written) {
      if (written.member != member) return false;
      Statement& statement = written_.emplace_back(Statement{written.verb});
      if (written.step != 0) statement.arguments.push_back({.name = "step", .number = written.step});
      if (written.value) statement.arguments.push_back({.number = written.value});
      checkShape(statement);
      decisions_.push_back(&statement);
      decider_ = member;
      execution_.useModel(Model::Rc11);
      return true;
    });
    if (member != decider_) return execution_.newest(pending);
    if (pending.operation->action == Action::Schedule) {
      const bool endsTurn = !pending.operation->blocking && !member->order.proceeds;
      if (endsTurn && !decisions_.empty())
        unfit(*decisions_.front(), "the turn that follows has no such decision");
      return execution_.newest(pending);
    }
    const std::uint64_t step = stepOfTurn(*member, member->stepsAtOrder);
    if (std::exchange(steps_, step) != step || !pending.operation->continuesStep) chances_ = 0;
    return decide(thread, pending);
  }

  // A search may stop a spinner in the middle of a step. A script has whole steps, which can leave it holding
  // a lock that the search had free. So each such thread goes round once more.
  ThreadView* spinnerInTheWay() {
    ThreadView* spinner = execution_.findLiveThread([&](const ThreadView& thread) {
      const Iteration* iteration = execution_.stopping(thread);
      return iteration != nullptr && execution_.canRun(thread) && !resumed_.contains(thread.id) &&
             execution_.mayUnblock(*iteration);
    });
    if (spinner == nullptr || execution_.status().exited || execution_.ending() != Ending::Blocked)
      return nullptr;
    resumed_.insert(spinner->id);
    return spinner;
  }

  bool followDefault() {
    for (const ThreadView* previous = nullptr; execution_.size() < execution_.settings().maxSteps;) {
      ThreadView* thread = pickByDefault(execution_);
      if (thread == nullptr) thread = spinnerInTheWay();
      if (thread == nullptr) return true;
      if (std::exchange(previous, thread) != thread) audience_.beginTurn(*thread, nullptr);
      const Pending pending = execution_.pending(*thread);
      if (!audience_.step(pending, decideAsWritten(*thread, pending))) return false;
    }
    return false;
  }

  Execution& execution_;
  Audience& audience_;
  std::vector<const Statement*> decisions_;
  RepeatedAttempts attempts_{execution_};
  std::uint64_t soloSteps_ =
      execution_.program().view().soloSteps;  ///< Those that have run but are in no turn yet.
  std::uint64_t steps_ = 0;
  std::uint64_t chances_ = 0;
  std::uint64_t readings_ = 0;
  std::set<ThreadId> resumed_;
  std::deque<Statement> written_;
  const Member* decider_ = nullptr;
};

}  // namespace

bool followScript(Execution& execution, const std::vector<Statement>& statements, Audience& audience) {
  return ScriptFollower(execution, audience).follow(statements);
}

}  // namespace heddle
