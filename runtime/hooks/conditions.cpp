// Condition variables and barriers. Each one's queue is its first four bytes.
#include <cerrno>

#include "runtime/machine/native.hpp"
#include "runtime/objects/wait_queues.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/locks.hpp"

namespace heddle {
namespace {

struct Barrier {
  std::uint32_t queue;
  std::uint32_t round;  ///< Unused. It puts the count where glibc has it.
  std::uint32_t count;
};

/// One that glibc has used before heddle::explore has a 64-bit count there, whose upper half is still 0.
std::uintptr_t queueOfCondition(const pthread_cond_t* condition) {
  return addressOf(condition) + (inheritance.taken ? 4 : 0);
}

}  // namespace

// A waiter that will time out or wake spuriously takes no notification, so it need not join the queue.
int waitOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, Patience patience) {
  const std::uintptr_t caller = hookCaller();
  const bool timed = patience.kind == Patience::Until;
  Waking waking = chooseWaking(timed, machine.options.allowsSpurious);
  if (waking == Waking::Notified) enqueue(queueOfCondition(condition));
  if (unlockMutex(mutex, true) != 0) fail(ViolationKind::Misuse, "waits without holding {variable}", mutex);
  forgetResults(static_cast<std::uint64_t>(waking));
  const Woken woken =
      waking == Waking::Notified ? sleepUntilWoken(queueOfCondition(condition), timed) : Woken::No;
  if (waking == Waking::Notified && woken == Woken::No) waking = Waking::TimedOut;
  // libstdc++ asks the clock, so a wait may take a notification and still time out. That differs from an
  // earlier time-out only if another waiter would have had the notification.
  if (timed && woken == Woken::InsteadOfOthers && isInLibraryHeader(caller) && chooseTimeOut())
    waking = Waking::TimedOut;
  forgetResults(waking == Waking::TimedOut);
  lockMutex(mutex, {}, Action::Relock);
  if (waking != Waking::TimedOut) return 0;
  reachDeadline(patience.deadline);
  echoDeadline(patience.deadline);
  return ETIMEDOUT;
}

HEDDLE_HOOK(int, pthread_cond_init, (pthread_cond_t * condition, const pthread_condattr_t* /*attributes*/)) {
  noteConstruction(condition);
  *condition = {};
  return 0;
}

// One may be destroyed as soon as its waiters have been notified. On a stack no release follows to find a
// notification that may come too late, so there the destruction is a write.
HEDDLE_HOOK(int, pthread_cond_destroy, (pthread_cond_t * condition)) {
  const Operation look{.kind = OpKind::Load,
                       .fresh = true,
                       .continuesStep = true,
                       .action = Action::Internal,
                       .size = 4,
                       .address = queueOfCondition(condition)};
  if (perform(look).read != 0)
    fail(ViolationKind::Misuse, "destroys {variable} while a thread waits on it", condition);
  if (running->stack.contains(look.address)) noteConstruction(pointerTo(look.address));
  return 0;
}

HEDDLE_HOOK(int, pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t* mutex)) {
  return waitOnCondition(condition, mutex, {});
}
HEDDLE_HOOK(int, pthread_cond_timedwait,
            (pthread_cond_t * condition, pthread_mutex_t* mutex, const timespec* deadline)) {
  return waitOnCondition(condition, mutex, Patience::until(deadline));
}
HEDDLE_HOOK(int, pthread_cond_clockwait,
            (pthread_cond_t * condition, pthread_mutex_t* mutex, clockid_t, const timespec* deadline)) {
  return waitOnCondition(condition, mutex, Patience::until(deadline));
}
HEDDLE_HOOK(int, pthread_cond_signal, (pthread_cond_t * condition)) {
  notify(queueOfCondition(condition), false);
  return 0;
}
HEDDLE_HOOK(int, pthread_cond_broadcast, (pthread_cond_t * condition)) {
  notify(queueOfCondition(condition), true);
  return 0;
}

HEDDLE_HOOK(int, pthread_barrier_init, (Barrier * barrier, const pthread_barrierattr_t*, unsigned count)) {
  if (count == 0) return EINVAL;
  noteConstruction(barrier);
  *barrier = {.count = count};
  return 0;
}

HEDDLE_HOOK(int, pthread_barrier_destroy, (Barrier * barrier)) {
  noteDestruction(barrier, "destroys {variable} while a thread waits on it");
  return 0;
}

HEDDLE_HOOK(int, pthread_barrier_wait, (Barrier * barrier)) {
  const auto arrive = [](const Operation& operation, Value read, std::uint32_t) {
    const bool last = waitersIn(read).size() + 1 >= operation.expected;
    return becomes(last ? 0 : withWaiter(read, *pointerTo<Thread>(operation.operand)));
  };
  const Performed arrival = perform({.kind = OpKind::Update,
                                     .order = Order::AcqRel,
                                     .fresh = true,
                                     .action = Action::Wait,
                                     .size = 4,
                                     .address = addressOf(barrier),
                                     .operand = addressOf(running),
                                     .expected = barrier->count,
                                     .transition = arrive});
  ++running->progress;
  if (arrival.outcome.written != 0) {
    forgetResults();
    sleepUntilWoken(addressOf(barrier), false, Order::Acquire);
    return 0;
  }
  for (Thread* waiter : waitersIn(arrival.read)) wake(*waiter, addressOf(barrier), Order::Release);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

}  // namespace heddle
