#include "runtime/objects/wait_queues.hpp"

#include <algorithm>

#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

using Waiters = std::vector<Thread*>;

std::map<Waiters, Value> queueValues;
std::vector<const Waiters*> queues;
/// From a queue and a thread to the queue with that thread added or removed.
std::map<std::pair<Value, Thread*>, Value> toggled;

Value toggleWaiter(Value queue, Thread& thread) {
  const auto [known, added] = toggled.try_emplace({queue & ~kQueueLocked, &thread});
  if (!added) return known->second;
  Waiters waiters(waitersIn(queue).begin(), waitersIn(queue).end());
  if (std::erase(waiters, &thread) == 0)
    waiters.insert(std::ranges::upper_bound(waiters, &thread, precedes), &thread);
  if (waiters.empty()) return known->second = 0;
  const auto [entry, isNew] = queueValues.try_emplace(std::move(waiters), 2 * (queues.size() + 1));
  if (isNew) queues.push_back(&entry->first), ++machine.discoveries;
  return known->second = entry->second;
}

Outcome writing(Value value) { return {.written = value, .effect = Effect::Writes}; }

Operation onQueue(std::uintptr_t queue, Action action, bool continuesStep, Value operand,
                  Transition transition) {
  return {.kind = OpKind::Update,
          .fresh = true,
          .continuesStep = continuesStep,
          .action = action,
          .size = 4,
          .address = queue,
          .operand = operand,
          .transition = transition};
}

Outcome toggling(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return writing(toggleWaiter(read, *pointerTo<Thread>(operation.operand)));
}

/// False if a notification has taken the thread from the queue first.
bool leaveQueue(std::uintptr_t queue) {
  const auto transition = [](const Operation& operation, Value read, std::uint32_t variant) {
    if ((read & kQueueLocked) != 0) return Outcome{.effect = Effect::Blocks};
    const bool waits = std::ranges::count(waitersIn(read), pointerTo<Thread>(operation.operand)) != 0;
    return waits ? toggling(operation, read, variant) : writing(read);
  };
  Operation leave = onQueue(queue, Action::Internal, false, addressOf(running), transition);
  leave.blocking = true;
  const Performed left = perform(leave);
  return left.outcome.written != left.read;
}

template <Woken kHow>
Outcome waking(const Operation& /*operation*/, Value /*read*/, std::uint32_t /*variant*/) {
  return writing(static_cast<Value>(kHow));
}

std::uintptr_t wakeWord(const Thread& thread) { return (thread.stack.end - 4) | kVirtualBit; }

Operation sleepOn(std::uintptr_t queue, bool timed, Order order) {
  Operation sleep = onQueue(wakeWord(*running), Action::Sleep, false, timed,
                            [](const Operation&, Value read, std::uint32_t) {
                              return read == 0 ? Outcome{.effect = Effect::Blocks} : writing(0);
                            });
  sleep.blocking = true;
  sleep.order = order;
  sleep.expected = queue;
  return sleep;
}

}  // namespace

std::span<Thread* const> waitersIn(Value queue) {
  if (queue / 2 - 1 >= queues.size()) return {};
  return *queues[queue / 2 - 1];
}

Value withWaiter(Value queue, Thread& thread) { return toggleWaiter(queue, thread); }

Waking chooseWaking(bool timed, bool maySpuriouslyWake) {
  const auto transition = [](const Operation& operation, Value, std::uint32_t variant) {
    const Cause other = variant == 1 && operation.operand != 0 ? Cause::TimeOut : Cause::Spurious;
    return Outcome{.variants = static_cast<std::uint32_t>(1 + operation.operand + operation.expected),
                   .cause = variant == 0 ? Cause::Ordinary : other};
  };
  const Operation patience{.kind = OpKind::Choose,
                           .action = Action::Patience,
                           .operand = timed,
                           .expected = maySpuriouslyWake,
                           .transition = transition};
  const Cause cause = perform(patience, LoopPoint::Yes).outcome.cause;
  if (cause == Cause::Ordinary) return Waking::Notified;
  if (cause == Cause::TimeOut) ++running->timeOuts;
  return cause == Cause::TimeOut ? Waking::TimedOut : Waking::Spuriously;
}

bool chooseTimeOut() {
  const auto transition = [](const Operation&, Value, std::uint32_t variant) {
    return Outcome{.variants = 2, .cause = variant == 0 ? Cause::Ordinary : Cause::TimeOut};
  };
  const Operation patience{
      .kind = OpKind::Choose, .continuesStep = true, .action = Action::Patience, .transition = transition};
  return perform(patience).variant != 0;
}

bool enqueue(std::uintptr_t queue) {
  const Performed joined = perform(onQueue(queue, Action::Wait, true, addressOf(running), toggling));
  ++running->progress;
  return !waitersIn(joined.read).empty();
}

void lockQueue(std::uintptr_t queue, bool continuesStep) {
  Operation lock =
      onQueue(queue, Action::Internal, continuesStep, 0, [](const Operation&, Value read, std::uint32_t) {
        return (read & kQueueLocked) != 0 ? Outcome{.effect = Effect::Blocks} : writing(read | kQueueLocked);
      });
  lock.blocking = true;
  perform(lock);
}

void unlockQueue(std::uintptr_t queue) {
  perform(onQueue(queue, Action::Internal, true, 0,
                  [](const Operation&, Value read, std::uint32_t) { return writing(read & ~kQueueLocked); }));
}

void wake(Thread& sleeper, std::uintptr_t queue, Order order, Woken how) {
  Operation set = onQueue(wakeWord(sleeper), Action::Wake, true, sleeper.id,
                          how == Woken::WithAll ? waking<Woken::WithAll> : waking<Woken::InsteadOfOthers>);
  set.order = order;
  set.expected = queue;
  perform(set);
}

Woken sleepUntilWoken(std::uintptr_t queue, bool timed, Order order) {
  if (const Performed slept = perform(sleepOn(queue, timed, order)); slept.wrote())
    return static_cast<Woken>(slept.read);
  // Only a cancellation ends a wait that has no deadline, and a notification may have come since.
  if (!timed) return leaveQueue(queue) ? Woken::No : sleepUntilWoken(queue, false, order);
  perform(onQueue(queue, Action::Internal, true, addressOf(running), toggling));
  // The host asks whether a loop that waits again is then as it was.
  if (patienceLimit()) --running->progress;
  return Woken::No;
}

Woken sleepUntilWoken(std::uintptr_t queue, const Patience& patience) {
  if (patience.kind != Patience::Long) return sleepUntilWoken(queue, patience.kind == Patience::Until);
  if (const Performed slept = performPatiently(sleepOn(queue, false, Order::Relaxed), patience);
      slept.wrote())
    return static_cast<Woken>(slept.read);
  if (!leaveQueue(queue)) return sleepUntilWoken(queue, false);
  // It has taken no notification, so a loop that waits again is as it was.
  --running->progress;
  return Woken::No;
}

std::size_t notify(std::uintptr_t queue, bool all, bool continuesStep) {
  const auto transition = [](const Operation& operation, Value read, std::uint32_t variant) {
    const auto waiters = waitersIn(read);
    if ((read & kQueueLocked) != 0) return Outcome{.effect = Effect::Blocks};
    if (waiters.empty()) return Outcome{.effect = Effect::Writes, .instruction = Instruction::Load};
    if (operation.operand != 0) return writing(0);
    Outcome outcome = writing(toggleWaiter(read, *waiters[variant]));
    outcome.variants = static_cast<std::uint32_t>(waiters.size());
    return outcome;
  };
  Operation take = onQueue(queue, Action::Notify, continuesStep, all, transition);
  take.blocking = true;
  const Performed taken = perform(take);
  auto waiters = waitersIn(taken.read);
  const Woken how = !all && waiters.size() > 1 ? Woken::InsteadOfOthers : Woken::WithAll;
  if (how == Woken::InsteadOfOthers) waiters = waiters.subspan(taken.variant, 1);
  for (Thread* waiter : waiters) wake(*waiter, queue, Order::Relaxed, how);
  return waiters.size();
}

}  // namespace heddle
