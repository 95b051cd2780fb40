#include "explorer/counterexample/scheduler_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle {
namespace {

/// The word does not follow a thread that joinAll() has released.
Phase phaseOf(const Program& program, const Member& member) {
  const HandOver word = currentHandOver(member);
  const ThreadView* thread = viewOf(member.thread);
  if (!word.released || thread == nullptr || thread->status != Status::Ready) return word.phase;
  return program.canRun(*thread) ? Phase::Running : Phase::Blocked;
}

void addStatuses(Symboliser& symboliser, const Scheduler& scheduler, Violation& violation) {
  for (const Member& member : scheduler.members) {
    const Phase phase = phaseOf(symboliser.program(), member);
    Note note{.text = fmt::format("the scheduler's thread {} is {}", member.index, statusName(phase))};
    if (member.thread != nullptr) {
      note.where = symboliser.userLine(symboliser.stack(viewOf(member.thread)->id));
      if (viewOf(member.thread)->id != member.index + 1)
        note.text += " (" + threadName(viewOf(member.thread)->id) + " here)";
    }
    violation.notes.push_back(std::move(note));
  }
}

}  // namespace

std::string describeHandOver(const ThreadView& thread, const Operation& operation, Value read,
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
  const std::string name = threadName(viewOf(member.thread)->id);
  if (operation.order != Order::Release)
    return after == before && !after.asked && operation.order != Order::Relaxed
               ? "sees " + name + " " + statusName(after.phase)
               : "";
  if (after == before || after.phase != Phase::Running) return "";
  return after.released ? "releases " + name : "lets " + name + " go";
}

void addSchedulerNotes(Symboliser& symboliser, const Fault& fault, Violation& violation) {
  const Program& program = symboliser.program();
  if (!program.view().cooperative) return;
  const bool stuck = fault.kind == ViolationKind::Deadlock || fault.kind == ViolationKind::Livelock;
  for (const ThreadView* thread : program.threads()) {
    const Scheduler* scheduler = schedulerCalledBy(*thread);
    const bool misused = fault.kind == ViolationKind::Misuse && fault.thread == thread->id;
    if (scheduler != nullptr && (stuck || misused)) addStatuses(symboliser, *scheduler, violation);
  }
  const auto isMember = [&](ThreadId id) {
    return id != kNoThread && memberOf(program.thread(id)) != nullptr;
  };
  if (fault.kind == ViolationKind::DataRace &&
      (isMember(fault.thread) || std::ranges::any_of(fault.remarks, isMember, &Remark::thread))) {
    violation.notes.push_back(
        {.text = "if these threads are meant to switch only at switchContext(), check them with explorer "
                 "--switch-at explicit"});
  }
}

}  // namespace heddle
