// The scheduler's side of a hand-written schedule: what <DeterministicConcurrency> calls.

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/include/heddle/scheduler_abi.h"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/scripted/explicit_steps.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {
namespace {

constexpr long long kMaxTurnSteps = 1'000'000'000;
/// By the values of `thread_status_t`.
constexpr std::array kPhases = {Phase::Running, Phase::Waiting, Phase::NotStarted, Phase::Finished,
                                Phase::Blocked};

constexpr Value maskOf(Phase phase) { return Value{1} << static_cast<unsigned>(phase); }
constexpr Value kNotRunning = ~maskOf(Phase::Running);

/// Lets a report tell which scheduler a thread is stuck in, or has misused.
class SchedulerCall {
 public:
  explicit SchedulerCall(void* handle) : scheduler_(*static_cast<Scheduler*>(handle)) {
    if (runsNatively) giveUp("a test case uses a scheduler before it calls heddle::explore");
    if (inRule()) refuse("a rule can't call a scheduler");
    extras().calledScheduler = &scheduler_;
  }
  SchedulerCall(const SchedulerCall&) = delete;
  SchedulerCall& operator=(const SchedulerCall&) = delete;
  ~SchedulerCall() { extras().calledScheduler = nullptr; }

  Scheduler& operator*() const { return scheduler_; }
  Scheduler* operator->() const { return &scheduler_; }

  [[nodiscard]] Member& member(long long index) const {
    if (index < 0 || static_cast<std::size_t>(index) >= scheduler_.members.size()) {
      fail(ViolationKind::Misuse, fmt::format("there is no thread {}: the scheduler has {}, numbered from 0",
                                              index, scheduler_.members.size()));
    }
    return scheduler_.members[index];
  }

 private:
  Scheduler& scheduler_;
};

// All start together, so that they are numbered by their indices whatever the schedule.
void spawnMembers(Scheduler& scheduler) {
  if (std::exchange(scheduler.spawned, true)) return;
  for (Member& member : scheduler.members) member.thread = &spawn(runMember, &member);
}

void giveOrder(Member& member, HandOver order) {
  const auto ordering = [](const Operation& operation, Value read, std::uint32_t) {
    const HandOver old = toHandOver(read);
    const HandOver next = toHandOver(operation.operand);
    const bool stays = old.phase == Phase::Finished || old.released || (old.proceeds && next.proceeds);
    return handsOver(stays ? old : next);
  };
  ++member.scheduler->calls;
  Operation give = onHandOver(member, Order::Release, false, fromHandOver(order), ordering);
  give.continuesStep = !member.scheduler->spawned;
  const Performed given = perform(give);
  if (!member.scheduler->spawned) member.order = toHandOver(given.outcome.written);
  if (machine.options.switchesExplicitly && toHandOver(given.read).phase == Phase::NotStarted) {
    startAfterStep(member.thread);
  }
}

void letGo(Member& member, HandOver order) {
  for (WrittenDecision& decision : writtenDecisions()) {
    if (decision.member == nullptr) decision.member = &member;
  }
  giveOrder(member, order);
  spawnMembers(*member.scheduler);
}

HandOver awaitAnswer(const Member& member, Value phases, Order order) {
  const auto reached = [](const Operation& operation, Value read, std::uint32_t) {
    const HandOver word = toHandOver(read);
    return (operation.operand & maskOf(word.phase)) != 0 && !word.asked ? handsOver(word)
                                                                        : Outcome{.effect = Effect::Blocks};
  };
  return toHandOver(perform(onHandOver(member, order, true, phases, reached)).read);
}

/// What the word says of a thread that resumes by itself may be out of date, so the thread is asked.
Phase confirm(const Member& member, HandOver seen) {
  if (seen.phase != Phase::Blocked || !seen.proceeds) return seen.phase;
  const auto asking = [](const Operation&, Value read, std::uint32_t) {
    HandOver word = toHandOver(read);
    word.asked = word.phase == Phase::Blocked && word.proceeds;
    return handsOver(word);
  };
  const HandOver word =
      toHandOver(perform(onHandOver(member, Order::Acquire, false, 0, asking)).outcome.written);
  return word.asked ? awaitAnswer(member, ~Value{0}, Order::Acquire).phase : word.phase;
}

void awaitPhase(const Member& member, Value phases, Order order = Order::Acquire) {
  ++member.scheduler->calls;
  while ((phases & maskOf(confirm(member, awaitAnswer(member, phases, order)))) == 0) {
  }
}

/// The original sleeps before it looks at a status, so a thread that it has let go nearly always runs first.
/// The search needs no help to find that order.
void giveWayToProceeding(const Scheduler& scheduler) {
  if (machine.options.explored || !scheduler.spawned) return;
  for (const Member& member : scheduler.members) {
    if (currentHandOver(member).proceeds) perform({.kind = OpKind::Pause, .action = Action::Yield});
  }
}

void joinMember(Member& member) {
  if (std::exchange(member.joined, true)) return;
  perform({.kind = OpKind::Join, .operand = member.thread->id});
}

void addDecision(const char* verb, long long step, long long value) {
  if (machine.options.explored) return;
  const OutsideTest outside;
  WrittenDecision& decision = writtenDecisions().emplace_back();
  decision.verb = verb;
  decision.step = static_cast<std::uint32_t>(std::clamp(step, 0LL, kMaxTurnSteps));
  if (value >= 0) decision.value = std::min(value, kMaxTurnSteps);
}

}  // namespace

HEDDLE_ENTRY(void*, heddle_scheduler_create, (unsigned long threads)) {
  if (inRule()) refuse("a rule can't make a scheduler");
  machine.cooperative = true;
  // One that is built before a call of heddle::explore may be used inside it.
  const std::size_t size = sizeof(Scheduler) + threads * sizeof(Member);
  auto* scheduler =
      static_cast<Scheduler*>(runsNatively ? allocateNatively(size, 16) : allocateInternal(size));
  auto* members = reinterpret_cast<Member*>(scheduler + 1);
  std::construct_at(scheduler, Scheduler{{members, threads}});
  for (std::uint32_t index = 0; index < threads; ++index) {
    std::construct_at(members + index, Member{.scheduler = scheduler, .index = index});
  }
  return scheduler;
}

HEDDLE_ENTRY(void, heddle_scheduler_set_body,
             (void* handle, long long index, void (*body)(void*), void* argument)) {
  Member& member = static_cast<Scheduler*>(handle)->members[index];
  member.body = body;
  member.argument = argument;
}

// A thread that was never let go ends without running.
HEDDLE_ENTRY(void, heddle_scheduler_destroy, (void* handle)) {
  if (!static_cast<Scheduler*>(handle)->spawned) return;
  const SchedulerCall scheduler(handle);
  for (Member& member : scheduler->members) {
    if (member.joined) continue;
    const Phase phase = toHandOver(perform(lookAtHandOver(member)).read).phase;
    if (phase == Phase::NotStarted || phase == Phase::Finished) continue;
    fail(ViolationKind::Misuse,
         fmt::format("the scheduler is destroyed before thread {} has finished; call joinAll() first",
                     member.index));
  }
  for (Member& member : scheduler->members) {
    if (!member.joined) giveOrder(member, {Phase::Finished});
    joinMember(member);
  }
}

HEDDLE_ENTRY(int, heddle_scheduler_has_run, (void* handle, long long index)) {
  return static_cast<Scheduler*>(handle)->members[index].hasRun ? 1 : 0;
}

HEDDLE_ENTRY(void, heddle_scheduler_turn, (void* handle, long long index, long long count, int flags)) {
  const SchedulerCall scheduler(handle);
  Member& member = scheduler.member(index);
  HandOver order{Phase::Running};
  if ((flags & HEDDLE_TURN_COUNTED) != 0) {
    if (count < 1 || count > kMaxTurnSteps) {
      fail(ViolationKind::Misuse,
           fmt::format("a turn takes from 1 to {} steps, not {}", kMaxTurnSteps, count));
    }
    order.budget = static_cast<std::uint32_t>(count) & 0x7fff'ffff;
  }
  if ((flags & HEDDLE_TURN_OF_ACCESSES) != 0) {
    order.countsAccesses = 1;
    machine.options.hasRacyBytes = true;
  }
  letGo(member, order);
  awaitPhase(member, kNotRunning, (flags & HEDDLE_TURN_UNORDERED) != 0 ? Order::Relaxed : Order::Acquire);
}

HEDDLE_ENTRY(void, heddle_scheduler_proceed, (void* handle, long long index)) {
  const SchedulerCall scheduler(handle);
  letGo(scheduler.member(index), {.phase = Phase::Running, .proceeds = true});
}

HEDDLE_ENTRY(void, heddle_scheduler_wait, (void* handle, long long index)) {
  const SchedulerCall scheduler(handle);
  awaitPhase(scheduler.member(index), kNotRunning);
}

// A loop that only polls the status does not ask again, or it would never be seen to spin.
HEDDLE_ENTRY(int, heddle_scheduler_status, (void* handle, long long index)) {
  const SchedulerCall scheduler(handle);
  Member& member = scheduler.member(index);
  const HandOver seen = toHandOver(perform(lookAtHandOver(member), LoopPoint::Yes).read);
  Phase phase = seen.phase;
  if (member.confirmedAt != mix(scheduler->calls, running->drift)) {
    const std::uint64_t drift = running->drift;
    phase = confirm(member, seen);
    running->drift = drift;
    if (phase == Phase::Blocked) member.confirmedAt = mix(scheduler->calls, drift);
  }
  return static_cast<int>(std::ranges::find(kPhases, phase) - kPhases.begin());
}

HEDDLE_ENTRY(void, heddle_scheduler_await, (void* handle, long long index, int status)) {
  const SchedulerCall scheduler(handle);
  giveWayToProceeding(*scheduler);
  awaitPhase(scheduler.member(index), maskOf(kPhases[status]));
}

HEDDLE_ENTRY(long long, heddle_scheduler_await_one,
             (void* handle, const long long* indices, unsigned long count, int status)) {
  const SchedulerCall scheduler(handle);
  ++scheduler->calls;
  for (const long long index : std::span(indices, count)) static_cast<void>(scheduler.member(index));
  giveWayToProceeding(*scheduler);
  for (std::size_t next = 0;; next = (next + 1) % count) {
    const Member& member = scheduler.member(indices[next]);
    // Only the thread that has the status is seen, and so ordered before the caller.
    Operation look = lookAtHandOver(member);
    look.order = Order::Relaxed;
    if (toHandOver(perform(look, next == 0 ? LoopPoint::Yes : LoopPoint::No).read).phase != kPhases[status])
      continue;
    if (confirm(member, toHandOver(perform(lookAtHandOver(member)).read)) == kPhases[status])
      return indices[next];
    ++running->progress;
  }
}

HEDDLE_ENTRY(void, heddle_scheduler_await_locked, (void* handle, const void* lock)) {
  const SchedulerCall scheduler(handle);
  const Operation look{
      .kind = OpKind::Load, .fresh = true, .action = Action::Internal, .size = 4, .address = addressOf(lock)};
  while (perform(look, LoopPoint::Yes).read == 0) {
  }
  ++running->progress;
}

HEDDLE_ENTRY(void, heddle_scheduler_set_waiting, (void* handle, int waiting)) {
  extras().calledScheduler = waiting != 0 ? static_cast<Scheduler*>(handle) : nullptr;
}

HEDDLE_ENTRY(void, heddle_scheduler_join, (void* handle, long long index)) {
  const SchedulerCall scheduler(handle);
  Member& member = scheduler.member(index);
  if (!member.joined) awaitPhase(member, maskOf(Phase::Finished));
}

HEDDLE_ENTRY(void, heddle_scheduler_join_all, (void* handle)) {
  const SchedulerCall scheduler(handle);
  if (scheduler->releasedBy != nullptr) return;
  scheduler->releasedBy = running;
  for (Member& member : scheduler->members) giveOrder(member, {.phase = Phase::Running, .released = true});
  spawnMembers(*scheduler);
  for (Member& member : scheduler->members) joinMember(member);
}

HEDDLE_ENTRY(void, heddle_scheduler_decide,
             (void* handle, const char* verb, long long step, long long value)) {
  const SchedulerCall scheduler(handle);
  addDecision(verb, step, value);
}

HEDDLE_ENTRY(void, heddle_scheduler_wake, (void* handle, long long index)) {
  const SchedulerCall scheduler(handle);
  const Member& member = scheduler.member(index);
  addDecision("wake", -1,
              member.thread == nullptr ? machine.program.threads + index - 1 : member.thread->id - 1);
}

}  // namespace heddle
