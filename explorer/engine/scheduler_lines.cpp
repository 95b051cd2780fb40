#include "explorer/engine/scheduler_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explorer/engine/script_verbs.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {

std::uint64_t stepOfTurn(const Member& member, std::uint32_t firstStep) {
  return member.steps - firstStep + (member.operation != nullptr && member.operation->continuesStep ? 0 : 1);
}

void SchedulerLines::beforeEvent(const Pending& pending, const Decision& decision) {
  const Thread& thread = *machine.threads[pending.thread];
  const Member* member = memberOf(thread);
  if (member == nullptr || member->scheduler->releasedBy == nullptr)
    return static_cast<void>(inTurn_ = false);

  if (!joins_.contains(member->scheduler)) {
    Scene& scene = execution_.scene();
    scene.refresh();
    joins_[member->scheduler] = scene.symbols().userLine(scene.stack(member->scheduler->releasedBy->id));
  }
  const bool isAtSwitch = member->operation != nullptr && member->operation->action == Action::SwitchContext;
  if (turns_.empty() || turns_.back().member != member || (isAtSwitch && turns_.back().steps != 0)) {
    turns_.push_back({member, member->steps, member->accesses});
  }
  inTurn_ = true;
  if (pending.operation->action == Action::Schedule) return;
  weak_ |=
      pending.operation->accessesMemory() && decision.source != execution_.graph().newest(pending.location);
  if (member->operation == nullptr || !member->operation->continuesStep) decisions_.beginStep();
  decisions_.add(pending, decision, stepOfTurn(*member, turns_.back().firstStep), turns_.back().decisions);
}

void SchedulerLines::afterEvent() {
  if (!inTurn_) return;
  Turn& turn = turns_.back();
  const Member& member = *turn.member;
  Thread& thread = execution_.current();
  turn.steps = member.steps - turn.firstStep;
  turn.accesses = member.accesses - turn.firstAccess;
  const Operation* next = thread.live() ? member.operation : nullptr;
  turn.endsByItself =
      !thread.live() ||
      (next != nullptr && (next->action == Action::SwitchContext || next->kind == OpKind::End));
  turn.endsAtAccess = thread.live() && (thread.pending->action == Action::RacyRead ||
                                        thread.pending->action == Action::RacyWrite);
  turn.where = turn.endsByItself ? SourceLine() : execution_.scene().symbols().userLine(stackOf(thread));
}

bool SchedulerLines::isDefault(const Scheduler& scheduler) const {
  std::uint32_t index = 0;
  return std::ranges::all_of(turns_, [&](const Turn& turn) {
    return turn.member->scheduler != &scheduler ||
           (turn.endsByItself && turn.decisions.empty() &&
            std::exchange(index, turn.member->index) <= turn.member->index);
  });
}

std::string SchedulerLines::text(ViolationKind kind) const {
  // A turn that ends in the usual way orders its thread before all later turns.
  const bool unordered = !machine.options.switchesExplicitly &&
                         (weak_ || kind == ViolationKind::DataRace || kind == ViolationKind::UseAfterFree);
  std::string text;
  const Scheduler* scheduler = nullptr;
  for (const Turn& turn : turns_) {
    if (turn.member->scheduler != turns_.back().member->scheduler && isDefault(*turn.member->scheduler))
      continue;
    const bool fails = &turn == &turns_.back() && turn.member->thread->status == Status::Stopped;
    if (turn.steps + turn.accesses == 0 && !fails) continue;
    if (std::exchange(scheduler, turn.member->scheduler) != scheduler) {
      text += fmt::format("// before joinAll() at {}\n", printable(shortLine(joins_.at(scheduler))));
    }
    for (Statement decision : turn.decisions) {
      if (decision.verb == kWakeVerb) {
        const auto woken = std::ranges::find_if(scheduler->members, [&](const Member& member) {
          return member.thread->id - 1 == decision.arguments[0].number;
        });
        if (woken == scheduler->members.end()) continue;
        decision.arguments[0].number = woken->index;
      }
      text += formatStatement(decision) + '\n';
    }
    Statement line{kTurnVerb, {{.number = turn.member->index}}};
    if (turn.endsAtAccess) {
      line.arguments.push_back({.name = "accesses", .number = turn.steps + turn.accesses});
    } else if (!turn.endsByItself) {
      line.arguments.push_back({.name = "steps", .number = turn.steps});
    }
    if (unordered) line.arguments.push_back({.name = "unordered"});
    text += formatStatement(line);
    text += turn.where.file.empty() ? "\n" : "  // stops at " + printable(shortLine(turn.where)) + '\n';
  }
  return text;
}

}  // namespace heddle
