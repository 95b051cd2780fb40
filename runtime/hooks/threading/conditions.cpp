// Condition variables and barriers. Each one's queue is its first four bytes.
#include <linux/futex.h>

#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/objects/barriers.hpp"
#include "runtime/objects/wait_queues.hpp"

namespace heddle {
namespace {

/// Its last two members lie where glibc has them.
struct Barrier {
  std::uint32_t queue;
  std::uint32_t mark;
  std::uint32_t count;
  std::uint32_t shared;
};

/// The members after the queue change only in a step that has just updated it, which orders them.
struct [[gnu::may_alias]] Condition {
  std::uint64_t queue;
  std::uintptr_t mutex;  ///< That of the present waiters, less the condition variable's own address.
  std::array<std::uint32_t, 7> unused;  ///< But for the flag of its clock, which lies where glibc has it.
  std::uint32_t mark;
};
static_assert(sizeof(Condition) == sizeof(pthread_cond_t));

constexpr unsigned kMonotonicFlag = 2;

Condition& stateOfCondition(pthread_cond_t* condition) { return *reinterpret_cast<Condition*>(condition); }

/// One that glibc has used before heddle::explore has a 64-bit count there, whose upper half is still 0.
std::uintptr_t queueOfCondition(const pthread_cond_t* condition) {
  return addressOf(condition) + (inheritance.taken ? 4 : 0);
}

void requireCondition(pthread_cond_t* condition) {
  pthread_cond_t copy = *condition;
  copy.__data.__wrefs &= ~kMonotonicFlag;
  const Condition& state = stateOfCondition(&copy);
  const bool isBlank = state.mark == 0 && state.unused == decltype(state.unused){};
  if (state.mark == kDestroyedMark || (!isBlank && !inheritance.taken))
    failLifeless(condition, state.mark == kDestroyedMark);
}

void requireBarrier(const Barrier* barrier) {
  if (barrier->count == 0 || (barrier->shared != 0 && barrier->shared != FUTEX_PRIVATE_FLAG))
    failLifeless(barrier, barrier->mark == kDestroyedMark);
}

void joinWaiters(pthread_cond_t* condition, const pthread_mutex_t* mutex) {
  const bool othersWait = enqueue(queueOfCondition(condition));
  requireCondition(condition);
  const std::uintptr_t own = addressOf(mutex) - addressOf(condition);
  if (std::exchange(stateOfCondition(condition).mutex, own) != own && othersWait)
    fail(ViolationKind::Misuse, "waits on {variable} while a thread waits on it with another mutex",
         condition);
}

int notifyCondition(pthread_cond_t* condition, bool all) {
  requireCondition(condition);
  notify(queueOfCondition(condition), all);
  requireCondition(condition);
  return 0;
}

}  // namespace

// A waiter that will time out or wake spuriously takes no notification, so it need not join the queue.
int waitOnCondition(pthread_cond_t* condition, pthread_mutex_t* mutex, Patience patience) {
  if (patience.kind == Patience::Invalid) return EINVAL;
  requireCondition(condition);
  if (const int error = checkOwnership(mutex, "waits without holding {variable}")) return error;
  kernel::InterruptibleCall call(kernel::Restart::Always);
  call.defersCancel = true;
  const bool timed = patience.kind == Patience::Until;
  const bool byLibrary = patience.kind != Patience::Forever && isInLibraryHeader(hookCaller());
  Waking waking = chooseWaking(timed, machine.options.allowsSpurious);
  if (waking == Waking::Notified) joinWaiters(condition, mutex);
  unlockMutex(mutex, true);
  forgetResults(static_cast<std::uint64_t>(waking));
  const Woken woken =
      waking == Waking::Notified ? sleepUntilWoken(queueOfCondition(condition), patience) : Woken::No;
  if (waking == Waking::Notified && woken == Woken::No) waking = Waking::TimedOut;
  // libstdc++ asks the clock, so a wait may take a notification and still time out. That differs from an
  // earlier time-out only if another waiter would have had the notification.
  if (timed && woken == Woken::InsteadOfOthers && byLibrary && chooseTimeOut()) waking = Waking::TimedOut;
  forgetResults(waking == Waking::TimedOut);
  lockMutex(mutex, {}, Action::Relock);
  if (waking == Waking::TimedOut) kernel::testCancel();
  const int error = waking == Waking::TimedOut ? timeOut(patience) : 0;
  if (patience.deadline != 0) expectLibraryCheck(error != 0 ? patience.deadline : 0);
  return error;
}

HEDDLE_HOOK(int, pthread_cond_init, (pthread_cond_t * condition, const pthread_condattr_t* attributes)) {
  noteConstruction(condition);
  stateOfCondition(condition) = {};
  clockid_t clock = CLOCK_REALTIME;
  if (attributes != nullptr) pthread_condattr_getclock(attributes, &clock);
  if (clock == CLOCK_MONOTONIC) condition->__data.__wrefs = kMonotonicFlag;
  return 0;
}

// One may be destroyed as soon as its waiters have been notified, so the destruction is no plain write, but
// is ordered with each notification. On a stack it is one too, as the storage is about to be used again.
HEDDLE_HOOK(int, pthread_cond_destroy, (pthread_cond_t * condition)) {
  requireCondition(condition);
  const std::uintptr_t queue = queueOfCondition(condition);
  const auto look = [](const Operation&, Value read, std::uint32_t) {
    return becomes(read, Instruction::Load);
  };
  if (updateState(queue, Action::Internal, Order::Relaxed, true, 0, look).read != 0)
    fail(ViolationKind::Misuse, "destroys {variable} while a thread waits on it", condition);
  if (running->stack.contains(queue)) noteConstruction(pointerTo(queue));
  stateOfCondition(condition).mark = kDestroyedMark;
  return 0;
}

HEDDLE_HOOK(int, pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t* mutex)) {
  return waitOnCondition(condition, mutex, {});
}
HEDDLE_HOOK(int, pthread_cond_timedwait,
            (pthread_cond_t * condition, pthread_mutex_t* mutex, const timespec* deadline)) {
  const bool isMonotonic = (condition->__data.__wrefs & kMonotonicFlag) != 0;
  return waitOnCondition(condition, mutex,
                         Patience::until(deadline, isMonotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME));
}
HEDDLE_HOOK(int, pthread_cond_clockwait,
            (pthread_cond_t * condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline)) {
  return waitOnCondition(condition, mutex, Patience::until(deadline, clock));
}
HEDDLE_HOOK(int, pthread_cond_signal, (pthread_cond_t * condition)) {
  return notifyCondition(condition, false);
}
HEDDLE_HOOK(int, pthread_cond_broadcast, (pthread_cond_t * condition)) {
  return notifyCondition(condition, true);
}

HEDDLE_HOOK(int, pthread_barrier_init, (Barrier * barrier, const pthread_barrierattr_t*, unsigned count)) {
  if (count == 0 || count >= INT_MAX) return EINVAL;
  noteConstruction(barrier);
  *barrier = {.count = count};
  return 0;
}

HEDDLE_HOOK(int, pthread_barrier_destroy, (Barrier * barrier)) {
  requireBarrier(barrier);
  noteDestruction(barrier, "destroys {variable} while a thread waits on it");
  *barrier = {.mark = kDestroyedMark};
  return 0;
}

HEDDLE_HOOK(int, pthread_barrier_wait, (Barrier * barrier)) {
  requireBarrier(barrier);
  const std::uintptr_t queue = addressOf(barrier);
  if (meetInTurn({queue, queue + sizeof barrier->queue}, barrier->count, BarrierKind::Posix)) return 0;
  return meet(queue, barrier->count) ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

HEDDLE_ENTRY(int, heddle_meet, (const unsigned long* awaited, const unsigned* expected)) {
  return !runsNatively &&
         meetInTurn({addressOf(awaited), addressOf(awaited + 1)}, *expected, BarrierKind::Standard);
}

}  // namespace heddle
