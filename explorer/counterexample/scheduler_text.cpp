#include "explorer/counterexample/scheduler_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/scripted/explicit_steps.hpp"

namespace heddle {
namespace {

const char* statusName(Phase phase) {
  constexpr std::array kNames = {"NOT_STARTED", "RUNNING", "WAITING", "FINISHED", "WAITING_EXTERNAL"};
  return kNames[static_cast<std::size_t>(phase)];
}

const Member& memberAt(const Operation& operation) {
  return *pointerTo<Member>(operation.address & ~kVirtualBit);
}

/// The word does not follow a thread that joinAll() has released.
Phase phaseOf(const Member& member) {
  const HandOver word = currentHandOver(member);
  const Thread* thread = member.thread;
  if (!word.released || thread == nullptr || thread->status != Status::Ready) return word.phase;
  return Execution::canRun(*thread) ? Phase::Running : Phase::Blocked;
}

void addStatuses(Symboliser& symboliser, const Scheduler& scheduler, Violation& violation) {
  for (const Member& member : scheduler.members) {
    const Phase phase = phaseOf(member);
    Note note{.text = fmt::format("the scheduler's thread {} is {}", member.index, statusName(phase))};
    if (member.thread != nullptr) {
      note.where = symboliser.symbols().userLine(symboliser.stack(member.thread->id));
      if (member.thread->id != member.index + 1) note.text += " (" + threadName(member.thread->id) + " here)";
    }
    violation.notes.push_back(std::move(note));
  }
}

}  // namespace

const Operation& ownOperation(const Thread& thread) {
  if (const Member* member = memberOf(thread); member != nullptr && member->stuckOn != nullptr)
    return *member->stuckOn;
  const Operation* awaited = awaitedBetweenSteps(thread);
  return awaited != nullptr ? *awaited : *thread.pending;
}

bool waitsForTurn(const Thread& thread) {
  const Member* member = memberOf(thread);
  if (member == nullptr) return false;
  const Phase phase = currentHandOver(*member).phase;
  return phase == Phase::NotStarted || phase == Phase::Waiting;
}

std::string describeHandOver(const Thread& thread, const Operation& operation, Value read,
                             const Outcome& outcome) {
  const Member& member = memberAt(operation);
  const HandOver before = toHandOver(read);
  const HandOver after = outcome.effect == Effect::Writes ? toHandOver(outcome.written) : before;
  if (memberOf(thread) == &member) {
    if (after.phase == before.phase) return "";
    return after.phase == Phase::Waiting ? "switches back" : after.phase == Phase::Blocked ? "blocks" : "";
  }
  // Before its first turn the scheduler has no threads, and those that it starts next are all told of.
  if (member.thread == nullptr) return "";
  const std::string name = threadName(member.thread->id);
  if (operation.order != Order::Release)
    return after == before && !after.asked && operation.order != Order::Relaxed
               ? "sees " + name + " " + statusName(after.phase)
               : "";
  if (after == before || after.phase != Phase::Running) return "";
  return after.released ? "releases " + name : "lets " + name + " go";
}

std::string describeHandOverWait(const Thread& thread, const Operation& operation) {
  const Member& member = memberAt(operation);
  if (memberOf(thread) == &member) return "waits to be let go";
  std::string text = fmt::format("waits for the scheduler's thread {}", member.index);
  if (!operation.blocking || !std::has_single_bit(operation.operand)) return text;
  return text + " to be " + statusName(static_cast<Phase>(std::countr_zero(operation.operand)));
}

void addSchedulerNotes(Symboliser& symboliser, const Fault& fault, Violation& violation) {
  if (!machine.cooperative) return;
  const bool stuck = fault.kind == ViolationKind::Deadlock || fault.kind == ViolationKind::Livelock;
  for (const Thread* thread : Execution::threads()) {
    const Scheduler* scheduler = schedulerCalledBy(*thread);
    const bool misused = fault.kind == ViolationKind::Misuse && fault.thread == thread->id;
    if (scheduler != nullptr && (stuck || misused)) addStatuses(symboliser, *scheduler, violation);
  }
  const auto isMember = [](ThreadId id) {
    return id != kNoThread && memberOf(*machine.threads[id]) != nullptr;
  };
  if (fault.kind == ViolationKind::DataRace &&
      (isMember(fault.thread) || std::ranges::any_of(fault.remarks, isMember, &Remark::thread))) {
    violation.notes.push_back(
        {.text = "if these threads are meant to switch only at switchContext(), check them with explorer "
                 "--switch-at explicit"});
  }
}

}  // namespace heddle
