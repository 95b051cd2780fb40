#include "explorer/counterexample/scheduler_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explorer/counterexample/script_verbs.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxGaps = 8;

/// With the scheduler's indices in place of the numbers of threads.
std::string decisionLines(const Scheduler& scheduler, const std::vector<Statement>& decisions) {
  std::string text;
  for (Statement decision : decisions) {
    if (decision.verb == kWakeVerb) {
      const auto woken = std::ranges::find_if(scheduler.members, [&](const Member& member) {
        return viewOf(member.thread)->id - 1 == decision.arguments[0].number;
      });
      if (woken == scheduler.members.end()) continue;
      decision.arguments[0].number = woken->index;
    }
    text += formatStatement(decision) + '\n';
  }
  return text;
}

}  // namespace

std::uint64_t stepOfTurn(const Member& member, std::uint32_t firstStep) {
  return member.steps - firstStep + (member.operation != nullptr && member.operation->continuesStep ? 0 : 1);
}

void SchedulerLines::beforeEvent(const Pending& pending, const Decision& decision) {
  const ThreadView& thread = execution_.program().thread(pending.thread);
  const Member* member = memberOf(thread);
  inTurn_ = member != nullptr && member->scheduler->releasedBy != nullptr;
  if (!inTurn_) {
    if (!execution_.program().view().cooperative && pending.operation->action != Action::Choice) return;
    if (member == nullptr || member->order.proceeds) return noteGap(thread, pending, decision);
    return noteWrittenTurn(*member, pending, decision);
  }

  if (!joins_.contains(member->scheduler))
    joins_[member->scheduler] = lineOf(*viewOf(member->scheduler->releasedBy));
  const bool isAtSwitch = member->operation != nullptr && member->operation->action == Action::SwitchContext;
  if (turns_.empty() || turns_.back().member != member || (isAtSwitch && turns_.back().steps != 0)) {
    turns_.push_back({member, member->steps, member->accesses});
  }
  if (pending.operation->action == Action::Schedule) return;
  weak_ |= isStale(pending, decision);
  addDecisions(*member, turns_.back().firstStep, pending, decision, turns_.back().decisions);
}

void SchedulerLines::addDecisions(const Member& member, std::uint32_t firstStep, const Pending& pending,
                                  const Decision& decision, std::vector<Statement>& decisions) {
  if (member.operation == nullptr || !member.operation->continuesStep) decisions_.beginStep();
  decisions_.add(pending, decision, stepOfTurn(member, firstStep), decisions);
}

void SchedulerLines::noteWrittenTurn(const Member& member, const Pending& pending, const Decision& decision) {
  if (pending.operation->action == Action::Schedule) return;
  if (writtenTurns_.empty() || writtenTurns_.back().member != &member ||
      writtenTurns_.back().firstStep != member.stepsAtOrder) {
    writtenTurns_.push_back({&member, member.stepsAtOrder});
  }
  WrittenTurn& turn = writtenTurns_.back();
  addDecisions(member, turn.firstStep, pending, decision, turn.decisions);
  if (turn.call || (decision.variant == 0 && !isStale(pending, decision))) return;
  for (const ThreadView* thread : execution_.threads()) {
    if (schedulerCalledBy(*thread) == member.scheduler) turn.call = lineOf(*thread);
  }
}

void SchedulerLines::noteGap(const ThreadView& thread, const Pending& pending, const Decision& decision) {
  const Member* member = memberOf(thread);
  if (pending.operation->action == Action::Schedule || gaps_.size() == kMaxGaps) return;
  std::string gap;
  if (pending.operation->action == Action::Choice) {
    if (decision.variant == 0) return;
    gap = fmt::format("choose() returns {} at {}", decision.variant, shortLine(lineOf(thread)));
  } else if (member != nullptr) {
    gap = fmt::format("the steps that thread {} takes between proceed() and joinAll()", member->index);
  } else if (thread.id != kRootThread) {
    gap = "the steps of threads that no scheduler runs";
  } else if (decision.variant != 0 || isStale(pending, decision)) {
    gap = "what the script decides at " + shortLine(lineOf(thread));
  }
  if (!gap.empty() && std::ranges::count(gaps_, gap) == 0) gaps_.push_back(gap);
}

bool SchedulerLines::isStale(const Pending& pending, const Decision& decision) const {
  return pending.operation->accessesMemory() &&
         decision.source != execution_.graph().newest(pending.location);
}

SourceLine SchedulerLines::lineOf(const ThreadView& thread) {
  symboliser_.refresh();
  return symboliser_.userLine(symboliser_.stack(thread.id));
}

void SchedulerLines::afterEvent() {
  if (!inTurn_) return;
  Turn& turn = turns_.back();
  const Member& member = *turn.member;
  ThreadView& thread = execution_.current();
  turn.steps = member.steps - turn.firstStep;
  turn.accesses = member.accesses - turn.firstAccess;
  const Operation* next = thread.live() ? member.operation : nullptr;
  turn.endsByItself =
      !thread.live() ||
      (next != nullptr && (next->action == Action::SwitchContext || next->kind == OpKind::End));
  turn.endsAtAccess = thread.live() && (thread.pending->action == Action::RacyRead ||
                                        thread.pending->action == Action::RacyWrite);
  turn.where =
      turn.endsByItself ? SourceLine() : execution_.names().userLine(execution_.program().stackOf(thread));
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
  const bool unordered = execution_.settings().switchAt != SwitchAt::Explicit &&
                         (weak_ || kind == ViolationKind::DataRace || kind == ViolationKind::UseAfterFree);
  std::string text;
  for (const WrittenTurn& turn : writtenTurns_) {
    if (!turn.call) continue;
    text +=
        fmt::format("// just before thread {}'s turn at {}\n{}", turn.member->index,
                    printable(shortLine(*turn.call)), decisionLines(*turn.member->scheduler, turn.decisions));
  }
  const Scheduler* scheduler = nullptr;
  for (const Turn& turn : turns_) {
    if (turn.member->scheduler != turns_.back().member->scheduler && isDefault(*turn.member->scheduler))
      continue;
    const bool fails = &turn == &turns_.back() && viewOf(turn.member->thread)->status == Status::Stopped;
    if (turn.steps + turn.accesses == 0 && !fails) continue;
    if (std::exchange(scheduler, turn.member->scheduler) != scheduler) {
      text += fmt::format("// before joinAll() at {}\n", printable(shortLine(joins_.at(scheduler))));
    }
    text += decisionLines(*scheduler, turn.decisions);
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
  if (text.empty()) return text;
  for (const std::string& gap : gaps_) text += fmt::format("// not covered: {}\n", printable(gap));
  return text;
}

}  // namespace heddle
