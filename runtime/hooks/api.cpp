// Assertions, and what <heddle/heddle.hpp> calls.
#include "runtime/hooks/hook.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/rules.hpp"

extern "C" [[noreturn]] void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

namespace heddle {
namespace {

constexpr long long kMaxChoices = 1'000'000;

// It counts as an access, so that no memo of a loop's iterations passes over it.
void noteGoal(const char* goal, bool holds) {
  if (runsNatively) return;
  ++machine.plainAccesses, ++machine.watchFrom;
  machine.goals[goal] |= holds;
  machine.recentGoals.insert({goal, holds});
}

}  // namespace

HEDDLE_ENTRY(void, heddle_fail, (const char* message, const char* file, int line)) {
  if (runsNatively) __assert_fail(message, file, line, nullptr);
  fail({.kind = ViolationKind::Assertion,
        .message = message,
        .where = {.file = file, .line = static_cast<std::uint32_t>(line)}});
}

HEDDLE_HOOK(void, __assert_fail,
            (const char* expression, const char* file, int line, const char* /*function*/)) {
  heddle_hook_heddle_fail(expression, file, line);
}

HEDDLE_ENTRY(void, heddle_refuse, (const char* what)) {
  if (!runsNatively) refuse(what);
}

HEDDLE_ENTRY(void, heddle_begin_rule,
             (void* rule, int (*holds)(void*), const char* name, const char* file, int line)) {
  beginRule(rule, holds, name, file, line);
}

HEDDLE_ENTRY(void, heddle_end_rule, (void* rule)) { endRule(rule); }

HEDDLE_LEAF(void, heddle_declare_goal, (const char* goal)) { noteGoal(goal, false); }
HEDDLE_LEAF(void, heddle_meet_goal, (const char* goal)) { noteGoal(goal, true); }

HEDDLE_ENTRY(unsigned, heddle_choose, (long long count)) {
  if (count < 1) fail(ViolationKind::Misuse, "choose(" + std::to_string(count) + ") has no value to return");
  if (count > kMaxChoices) refuse("choose() can take at most a million values");
  const auto transition = [](const Operation& operation, Value, std::uint32_t) {
    return Outcome{.variants = static_cast<std::uint32_t>(operation.operand)};
  };
  const Operation choice{.kind = OpKind::Choose,
                         .continuesStep = true,
                         .action = Action::Choice,
                         .operand = static_cast<Value>(count),
                         .transition = transition};
  return perform(choice, LoopPoint::Yes).variant;
}

HEDDLE_ENTRY(void, heddle_assume, (int condition)) {
  if (condition != 0) return;
  if (runsNatively) giveUp("in this program, assume() belongs inside heddle::explore");
  if (inRule()) refuse("a rule can't call assume()");
  machine.program.dropped = true;
  leave(Status::Stopped);
}

HEDDLE_ENTRY(void, heddle_switch_context, ()) {
  static constexpr Operation kSwitch{.kind = OpKind::Pause, .action = Action::SwitchContext};
  perform(kSwitch, LoopPoint::Yes);
}

}  // namespace heddle
