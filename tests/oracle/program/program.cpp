#include "tests/oracle/program/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace oracle {
namespace {

void closeEach(Body& body, Op closer, bool (*opens)(const Instruction&)) {
  for (const Instruction& opener : Body(body)) {
    const auto closes = [&](const Instruction& later) {
      return later.op == closer && later.object == opener.object && later.guard == Guard::Always;
    };
    const auto opensAgain = [&](const Instruction& later) {
      return opens(later) && later.object == opener.object;
    };
    if (opens(opener) &&
        std::none_of(body.rbegin(), std::find_if(body.rbegin(), body.rend(), opensAgain), closes)) {
      body.push_back({.op = closer, .object = opener.object});
    }
  }
}

const char* nameOf(Order order) {
  return std::array{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"}.at(
      static_cast<std::size_t>(order));
}

const char* remarkOn(Style style) {
  return std::array{"",
                    " (operand + r % 4)",
                    " (timed)",
                    " (yields)",
                    " (sleeps)",
                    " (weak)",
                    " (not joined)",
                    " (takes its history)",
                    " (leaves r as it is)"}
      .at(static_cast<std::size_t>(style));
}

/// The arguments are the object, value, expected value, order, failure order, line and pattern.
const char* formatOf(Op op) {
  switch (op) {
    case Op::Load: return "r = x{0}.load({3})";
    case Op::Store: return "x{0}.store({1}, {3})";
    case Op::FetchAdd: return "r = x{0}.fetch_add({1}, {3})";
    case Op::Exchange: return "r = x{0}.exchange({1}, {3})";
    case Op::CompareExchange: return "x{0}.compare_exchange_strong(r = {2}, {1}, {3}, {4})";
    case Op::WeakCompareExchange: return "r = x{0}.compare_exchange_weak({2}, {1}, {3}, {4})";
    case Op::Fence: return "fence({3})";
    case Op::PlainRead: return "r = plain{0}";
    case Op::PlainWrite: return "plain{0} = {1}";
    case Op::Choose: return "r = choose({1})";
    case Op::Assume: return "assume(r != {1})";
    case Op::Assert: return "line {5}: assert(r != {1})";
    case Op::AssertHistory: return "line {5}: assert(history != {6:#x})";
    case Op::BeginRule: return "line {5}: rule{0} = never plain3..plain0,x3..x0 + 1 match {6:08x}";
    case Op::EndRule: return "end rule{0}";
    case Op::SwitchContext: return "switchContext()";
    case Op::Spawn: return "child{0} = spawn(body {1})";
    case Op::Join: return "join(child{0})";
    case Op::Lock: return "m{0}.lock()";
    case Op::TryLock: return "r = m{0}.try_lock()";
    case Op::LockShared: return "m{0}.lock_shared()";
    case Op::TryLockShared: return "r = m{0}.try_lock_shared()";
    case Op::Unlock: return "m{0}.unlock()";
    case Op::Wait: return "cv{0}.wait(m0)";
    case Op::TimedWait: return "r = cv{0}.wait_for(m0) == timeout";
    case Op::WaitUntil: return "while (x{2}.load(relaxed) != {1}) cv{0}.wait(m0)";
    case Op::AtomicWait: return "x0.wait({1}, {3}), which cv2 stands for";
    case Op::NotifyOne: return "cv{0}.notify_one()";
    case Op::NotifyAll: return "cv{0}.notify_all()";
    case Op::Acquire: return "semaphore{0}.acquire()";
    case Op::TryAcquire: return "r = semaphore{0}.try_acquire()";
    case Op::Release: return "semaphore{0}.release()";
    case Op::Await: return "while (x{0}.load({3}) != {1})";
    case Op::AwaitBoth: return "while (x{0}.load({3}) != {1} || x({0} ^ 1).load({3}) != {2})";
    case Op::AwaitAndSet: return "while (!x{0}.compare_exchange({2}, {1}, {3}))";
    case Op::TestAndSet: return "while (x{0}.exchange(1, {3}) == 1)";
    case Op::TestThenSet: return "while (x{0}.load({4}) != 0 || !x{0}.compare_exchange(0, 1, {3}))";
    case Op::PeekLoop:
      return "do r = x{0}.load({4}); while (x({0} ^ 1).load(relaxed) != {2} && "
             "!x{0}.compare_exchange(r, scramble(r, {1}), {3}))";
    case Op::ReloadLoop:
      return "do r = x{0}.load({4}); while (!x{0}.compare_exchange(r, scramble(r, {1}), {3}))";
    case Op::RetryLoop:
      return "r = x{0}.load(relaxed); while (!x{0}.compare_exchange(r, (2 * r + {1}) % 5, {3}, {4}))";
  }
  return "";
}

}  // namespace

Program withEpilogues(Program program) {
  for (Body& body : program) {
    closeEach(body, Op::Unlock,
              [](const Instruction& one) { return one.op >= Op::Lock && one.op <= Op::TryLockShared; });
    closeEach(body, Op::Join,
              [](const Instruction& one) { return one.op == Op::Spawn && one.style != Style::Abandoned; });
    closeEach(body, Op::EndRule, [](const Instruction& one) { return one.op == Op::BeginRule; });
  }
  return program;
}

std::vector<std::string> toArguments(const Program& program) {
  std::vector<std::string> arguments;
  for (const Body& body : program) {
    std::string& word = arguments.emplace_back("b");
    for (const Instruction& instruction : body) {
      for (const std::uint8_t byte :
           std::bit_cast<std::array<std::uint8_t, sizeof instruction>>(instruction)) {
        word += fmt::format("{:02x}", byte);
      }
    }
  }
  return arguments;
}

std::string listing(const Program& program) {
  std::string text;
  for (std::size_t index = 0; index < program.size(); ++index) {
    if (program[index].empty()) continue;
    text += fmt::format("body {}:\n", index);
    for (const Instruction& one : program[index]) {
      text += "  ";
      if (one.guard != Guard::Always) {
        text += fmt::format("if (r {} {}) ", one.guard == Guard::IfEqual ? "==" : "!=", one.guardValue);
      }
      text += fmt::format(fmt::runtime(formatOf(one.op)), one.object, one.value, one.expected,
                          nameOf(one.order), nameOf(one.failureOrder), one.line, one.pattern);
      text += fmt::format(";{}\n", remarkOn(one.style));
    }
  }
  return text;
}

}  // namespace oracle
