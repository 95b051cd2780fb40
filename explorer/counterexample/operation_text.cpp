#include <fmt/format.h>
#include <pthread.h>

#include "explorer/counterexample/narrator.hpp"
#include "explorer/counterexample/scheduler_text.hpp"
#include "explorer/protocol/duration.hpp"

namespace heddle {
namespace {

std::string orderSuffix(Order order) {
  constexpr std::array kSuffixes = {" (relaxed)", " (acquire)", " (release)", " (acq_rel)", ""};
  return kSuffixes[static_cast<std::size_t>(order)];
}

std::string describeAtomic(Symboliser& symboliser, const Operation& operation, const Variable& variable,
                           const Backtrace& stack, Value read, const Outcome& outcome) {
  const auto show = [&](Value value) {
    std::vector<std::byte> bytes(operation.size);
    symboliser.program().spell(value, bytes.data(), bytes.size());
    return symboliser.show(variable, bytes.data(), bytes.size(), stack);
  };
  const std::string order = orderSuffix(operation.order);
  if (operation.kind == OpKind::Load) return fmt::format("load {} -> {}{}", variable.name, show(read), order);
  if (operation.kind == OpKind::Store)
    return fmt::format("store {} <- {}{}", variable.name, show(outcome.written), order);
  if (outcome.effect == Effect::Writes) {
    return fmt::format("{} {} from {} to {}{}",
                       operation.action == Action::CompareExchange ? "compare-exchange" : "update",
                       variable.name, show(read), show(outcome.written), order);
  }
  if (outcome.cause == Cause::Spurious)
    return fmt::format("compare-exchange {} fails spuriously", variable.name);
  return fmt::format("compare-exchange {} fails: it is {}, not {}{}", variable.name, show(read),
                     show(operation.expected), orderSuffix(operation.failureOrder));
}

std::string describeNotify(const std::string& name, const Operation& operation,
                           std::span<const ThreadView* const> woken, std::uint32_t variant) {
  if (woken.empty()) return "notify " + name + ": nobody waits";
  if (operation.operand == 0) woken = woken.subspan(variant, 1);
  std::string text = "notify " + name + ": wakes ";
  for (const ThreadView* thread : woken)
    text += (thread == woken.front() ? "" : ", ") + threadName(thread->id);
  return text;
}

}  // namespace

Variable subjectOf(Symboliser& symboliser, const Operation& operation, const Backtrace& stack) {
  const auto object = [&](std::size_t size) {
    return symboliser.variable(operation.address & ~kVirtualBit, isVirtual(operation.address) ? 1 : size,
                               stack);
  };
  if (operation.address == 0) return {};
  switch (operation.action) {
    case Action::Atomic:
    case Action::CompareExchange: return symboliser.variable(operation.address, operation.size, stack);
    case Action::Lock:
    case Action::Relock:
    case Action::Unlock: return object(sizeof(pthread_mutex_t));
    case Action::LockShared: return object(sizeof(pthread_rwlock_t));
    case Action::Acquire:
    case Action::Release: return object(4);
    case Action::Wait:
    case Action::Notify: return object(sizeof(pthread_cond_t));
    default: return {};
  }
}

Verb verbOf(const Operation& operation, bool writes) {
  switch (operation.action) {
    case Action::Atomic:
    case Action::CompareExchange:
      if (operation.kind == OpKind::Update && writes) return kUpdates;
      return writes ? kWrites : kReads;
    case Action::Lock:
    case Action::Relock:
    case Action::LockShared:
      return writes ? Verb{"locks", "locked", "locked"}
                    : Verb{"fails to lock", "failed to lock", "failed to lock"};
    case Action::Unlock: return {"unlocks", "unlocked", "unlocked"};
    case Action::Acquire:
      return writes ? Verb{"acquires", "acquired", "acquired"} : Verb{"tries", "tried", "tried"};
    case Action::Release: return {"releases", "released", "released"};
    case Action::Wait: return {"begins to wait on", "began to wait on", "begun to wait on"};
    case Action::Notify: return {"notifies", "notified", "notified"};
    default: return kUses;
  }
}

std::string describeOperation(Symboliser& symboliser, const ThreadView& thread, const Operation& operation,
                              const Variable& subject, const Backtrace& stack, const Performed& result) {
  const Value read = result.read;
  const std::uint32_t variant = result.variant;
  const Outcome& outcome = result.outcome;
  // A scheduler's thread waits by trying again and again, and is told of once, as it blocks.
  const Member* member = memberOf(thread);
  if (member != nullptr && member->operation != nullptr && member->operation->blocking && !result.wrote() &&
      operation.kind == OpKind::Update && operation.action != Action::Schedule) {
    return "";
  }
  const auto lineOf = [&](const Backtrace& origin) { return shortLine(symboliser.userLine(origin)); };
  if (auto text = describeKernelStep(thread, operation, result, lineOf)) return *text;
  const std::string& name = subject.name;
  const auto attempt = [&](const char* verb) {
    const char* ending = outcome.effect == Effect::Writes  ? ""
                         : outcome.cause == Cause::TimeOut ? " times out"
                                                           : " fails";
    return fmt::format("{} {}{}", verb, name, ending);
  };
  switch (operation.kind) {
    case OpKind::Spawn: return "starts " + threadName(symboliser.program().status().threads);
    case OpKind::Join: return "joins " + threadName(static_cast<ThreadId>(operation.operand));
    case OpKind::Fence: return "fence" + orderSuffix(operation.order);
    case OpKind::Exit: return "exits";
    case OpKind::Start:
    case OpKind::End: return "";
    default: break;
  }
  switch (operation.action) {
    case Action::Atomic:
    case Action::CompareExchange: return describeAtomic(symboliser, operation, subject, stack, read, outcome);
    case Action::Lock:
    case Action::Relock: return attempt("lock");
    case Action::LockShared: return attempt("shared lock");
    case Action::Unlock: return "unlock " + name;
    case Action::Acquire: return attempt("acquire");
    case Action::Release: return "release " + name;
    case Action::Once:
      return read == 0 ? "begins a one-time initialisation" : "finds the initialisation done";
    case Action::Patience:
      if (outcome.cause == Cause::Ordinary) return "";
      if (operation.continuesStep) return "finds that its time has run out";
      return outcome.cause == Cause::TimeOut ? "begins a wait that will time out"
                                             : "begins a wait that will wake spuriously";
    case Action::Wait: return "wait on " + name;
    case Action::Sleep:
      if (operation.kind == OpKind::Pause) return "times out";
      return outcome.effect == Effect::Writes ? "wakes" : "";
    case Action::Notify:
      return describeNotify(name, operation, symboliser.program().waitersIn(read), variant);
    case Action::Schedule: return describeHandOver(thread, operation, read, outcome);
    case Action::Stall:
      return variant == 0 ? ""
                          : "is held up for " + formatDuration(static_cast<Nanoseconds>(outcome.written));
    case Action::ReadClock: return "reads the clock";
    case Action::Yield: return "yields";
    case Action::Choice: return fmt::format("choose({}) -> {}", operation.operand, variant);
    case Action::BeginRule: return "declares a rule";
    default: return "";
  }
}

}  // namespace heddle
