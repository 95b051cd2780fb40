#include "runtime/scripted/scheduled_threads.hpp"

#include <utility>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/scripted/explicit_steps.hpp"

namespace heddle {
namespace {

Performed passOn(const Operation& operation, LoopPoint loopPoint = LoopPoint::No) {
  return machine.options.switchesExplicitly ? performInStep(operation, loopPoint)
                                            : performOnHost(operation, loopPoint);
}

void adopt(Member& self, Value word) {
  self.order = toHandOver(word);
  self.spent = 0;
  self.stepsAtOrder = self.steps;
  self.spinSite = self.spinLength = 0;
}

void awaitTurn(Member& self) {
  const auto going = [](const Operation&, Value read, std::uint32_t) {
    const Phase phase = toHandOver(read).phase;
    return phase == Phase::Running || phase == Phase::Finished ? handsOver(toHandOver(read))
                                                               : Outcome{.effect = Effect::Blocks};
  };
  adopt(self, passOn(onHandOver(self, Order::Acquire, true, 0, going)).read);
}

/// Ends the thread's turn, and waits for its next. False if joinAll() had released it, so it did not wait.
bool park(Member& self, Phase phase) {
  const auto stopping = [](const Operation& operation, Value read, std::uint32_t) {
    return handsOver(toHandOver(toHandOver(read).released ? read : operation.operand));
  };
  adopt(self,
        passOn(onHandOver(self, Order::AcqRel, false, fromHandOver({phase}), stopping)).outcome.written);
  if (self.order.released) return false;
  awaitTurn(self);
  return true;
}

/// Changes the word unless the scheduler has, in which case the thread has a new order.
void replaceOrder(Member& self, HandOver next, Order order) {
  Operation exchange = onHandOver(
      self, order, false, fromHandOver(next), [](const Operation& operation, Value read, std::uint32_t) {
        return read == operation.expected ? handsOver(toHandOver(operation.operand)) : Outcome{};
      });
  exchange.expected = fromHandOver(self.order);
  exchange.failureOrder = Order::Acquire;
  const Performed performed = passOn(exchange);
  performed.wrote() ? static_cast<void>(self.order = next) : adopt(self, performed.read);
}

/// Call when the thread has been unable to go on at some time since it last saw its word. It then retries.
void stall(Member& self) {
  constexpr HandOver kStuck{.phase = Phase::Blocked, .proceeds = true};
  if (!self.order.proceeds) {
    park(self, Phase::Blocked);
  } else if (self.order != kStuck) {
    replaceOrder(self, kStuck, Order::AcqRel);
  } else if (const Value word = passOn(lookAtHandOver(self), LoopPoint::Yes).read;
             toHandOver(word) != kStuck) {
    adopt(self, word);
  }
}

void showRunning(Member& self) {
  self.spinLength = 0;
  while (self.order.phase == Phase::Blocked) {
    replaceOrder(self, {.phase = Phase::Running, .proceeds = true}, Order::Acquire);
  }
}

/// Others hold the lock of a wait queue only within a step.
bool mayWaitLong(const Operation& operation) {
  return operation.blocking && operation.action != Action::Internal && operation.action != Action::Notify;
}

Performed performOrStall(Member& self, const Operation& operation) {
  struct Attempt : Operation {
    Transition take;
  };
  Attempt attempt{operation, operation.transition};
  attempt.blocking = false;
  attempt.transition = [](const Operation& tried, Value read, std::uint32_t variant) {
    const Outcome outcome = static_cast<const Attempt&>(tried).take(tried, read, variant);
    return outcome.effect == Effect::Blocks ? Outcome{} : outcome;
  };
  Performed performed;
  while (!std::exchange(self.expired, false)) {
    const bool waits = self.order.released;
    performed = passOn(waits ? operation : attempt);
    if (waits || performed.wrote()) break;
    self.stuckOn = &operation;
    stall(self);
    self.stuckOn = nullptr;
  }
  if (self.spinLength == 0) showRunning(self);
  return performed;
}

// A spin counts once the thread has made a whole round of it under its present order.
void stallIfSpinning(Member& self, const Operation& operation) {
  endStep();
  running->repeat.since = kNoVisit;
  visitLoopPoint(*running, operation);
  const Repeat repeat = running->repeat;
  if (repeat.since == kNoVisit || !repeat.sameState || repeat.idleEvents == 0) return;
  // Of a loop's several places, the first one noticed stands for it, until the thread stops coming there.
  const std::uint32_t length = self.steps - self.stepsAtSpinSite;
  if (self.spinSite != 0 && self.spinSite != repeat.site) {
    if (self.rivalSite == 0) return static_cast<void>(self.rivalSite = repeat.site);
    if (self.rivalSite != repeat.site) return;
  }
  self.rivalSite = 0;
  self.stepsAtSpinSite = self.steps;
  if (std::exchange(self.spinSite, repeat.site) != repeat.site) return;
  self.spinLength = length;
  stall(self);
}

/// A counted turn may be given to a thread that is already going. A direct run has no search to mislead.
void noticeCountedTurn(Member& self) {
  if (!machine.options.explored && self.order.proceeds && currentHandOver(self).budget != 0) {
    adopt(self, passOn(lookAtHandOver(self)).read);
  }
}

/// Returns whether the thread waited.
bool beforeStep(Member& self, bool handsBack) {
  noticeCountedTurn(self);
  const bool ends = self.order.budget != 0 ? self.spent == self.order.budget : handsBack;
  return ends && !self.order.released && park(self, Phase::Waiting);
}

void spendStep(Member& self) {
  if (self.order.budget == 0) return;
  ++self.spent;
  // A counted turn ends, even if it spins.
  ++running->progress;
}

void showFinished(Member& self) {
  running->call.stackPointer = 0;
  beforeStep(self, false);
  Operation finish = onHandOver(self, Order::Release, false, 0, [](const Operation&, Value, std::uint32_t) {
    return handsOver({Phase::Finished});
  });
  finish.continuesStep = self.order.released;
  passOn(finish);
}

Performed performAsMember(Member& self, const Operation& operation, LoopPoint loopPoint) {
  if (operation.kind == OpKind::End) return showFinished(self), passOn(operation);
  const bool handsBack = operation.action == Action::SwitchContext;
  if (!operation.continuesStep && beforeStep(self, handsBack) && handsBack) return {};
  if (self.order.released || operation.action == Action::Choice) return passOn(operation, loopPoint);

  const bool hasLeftSpin = self.spinLength != 0 && self.steps - self.stepsAtSpinSite > 2 * self.spinLength;
  if (!operation.continuesStep && (hasLeftSpin || operation.kind == OpKind::Join)) showRunning(self);
  if (loopPoint == LoopPoint::Yes && self.order.budget == 0) stallIfSpinning(self, operation);
  if (mayWaitLong(operation)) return performOrStall(self, operation);
  // An answer to the scheduler must take in all that the scheduler has done.
  if (self.order.asked && operation.accessesMemory() && operation.kind != OpKind::Store) {
    Operation read = operation;
    read.fresh = true;
    return passOn(read);
  }
  // The hand-overs put all earlier turns in the causal past, which would forbid a written stale try_lock.
  if (!machine.options.explored && operation.fresh && !operation.blocking) {
    Operation read = operation;
    read.fresh = false;
    return passOn(read);
  }
  return passOn(operation);
}

}  // namespace

std::vector<WrittenDecision>& writtenDecisions() {
  static std::vector<WrittenDecision> decisions;
  return decisions;
}

Member* memberOf(const ThreadView& view) {
  const Thread& thread = threadOf(view);
  if (thread.body != runMember) return nullptr;
  Member* begun = thread.extras == nullptr ? nullptr : thread.extras->member;
  return begun != nullptr ? begun : static_cast<Member*>(thread.argument);
}

const Scheduler* schedulerCalledBy(const ThreadView& view) {
  const Thread& thread = threadOf(view);
  return thread.extras == nullptr ? nullptr : thread.extras->calledScheduler;
}

bool pollsWithDeadline(const ThreadView& thread) {
  const Member* member = memberOf(thread);
  return member != nullptr && member->order.proceeds && member->stuckOn != nullptr &&
         member->stuckOn->isTimedSleep();
}

Operation onHandOver(const Member& member, Order order, bool blocking, Value operand, Transition transition) {
  return {.kind = OpKind::Update,
          .order = order,
          .blocking = blocking,
          .fresh = true,
          .action = Action::Schedule,
          .size = sizeof(Value),
          .address = member.word(),
          .operand = operand,
          .transition = transition};
}

Operation lookAtHandOver(const Member& member) {
  Operation look = onHandOver(member, Order::Acquire, false, 0, nullptr);
  look.kind = OpKind::Load;
  return look;
}

HandOver currentHandOver(const Member& member) {
  return toHandOver(locationAt(locate(lookAtHandOver(member))).load());
}

void* runMember(void* member) {
  Member& self = *(extras().member = static_cast<Member*>(member));
  if (self.order.phase == Phase::NotStarted) awaitTurn(self);
  noticeCountedTurn(self);
  ++self.steps;
  spendStep(self);
  self.hasRun = self.order.phase != Phase::Finished;
  if (self.hasRun) self.body(self.argument);
  return nullptr;
}

Performed performCooperatively(const Operation& operation, LoopPoint loopPoint) {
  Member* self = memberOf(*running);
  if (self == nullptr || operation.action == Action::RacyRead || operation.action == Action::RacyWrite) {
    return passOn(operation, loopPoint);
  }
  self->operation = &operation;
  const Performed performed = performAsMember(*self, operation, loopPoint);
  self->operation = nullptr;
  // A round of a loop that had a choice need not repeat.
  if (performed.variant != 0 || operation.action == Action::Choice) self->spinSite = 0;
  if (!operation.continuesStep) ++self->steps, spendStep(*self);
  return performed;
}

void countScheduledAccess() {
  Member* self = memberOf(*running);
  if (self == nullptr || machine.options.switchesExplicitly) return;
  if (self->order.countsAccesses != 0) beforeStep(*self, false);
  ++self->accesses;
  if (self->order.countsAccesses != 0) spendStep(*self);
}

}  // namespace heddle
