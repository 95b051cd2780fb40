// POSIX semaphores and the model of std::counting_semaphore, whose state is the number of permits, and the
// wait that the models of latches, barriers and futures share.
#include <linux/futex.h>

#include <cerrno>
#include <climits>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/native_calls.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// Its first and third members lie where glibc has them.
struct Semaphore {
  int permits;
  int waiters;
  int shared;
  std::uint32_t mark;
};

Outcome takePermit(const Operation& /*operation*/, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? kBlocksOnLoad : becomes(read - 1);
}

int acquirePermit(int* permits, Patience patience) {
  return acquire<takePermit>(permits, Action::Acquire, Order::Acquire, patience);
}

/// It writes nothing if the count would overflow.
Performed releasePermits(int* permits, int count) {
  return updateState(addressOf(permits), Action::Release, Order::Release, false, count,
                     [](const Operation& operation, Value read, std::uint32_t) {
                       return read + operation.operand > INT_MAX ? Outcome{}
                                                                 : becomes(read + operation.operand);
                     });
}

int* permitsOf(Semaphore* semaphore) {
  const bool destroyed = semaphore->mark == kDestroyedMark;
  if (destroyed || (semaphore->shared != 0 && semaphore->shared != FUTEX_PRIVATE_FLAG))
    failLifeless(semaphore, destroyed);
  return &semaphore->permits;
}

int awaitPermit(Semaphore* semaphore, Patience patience) {
  const kernel::InterruptibleCall call(kernel::Restart::IfAsked);
  const int error = acquirePermit(permitsOf(semaphore), patience);
  if (error != ETIMEDOUT) return call.wasInterrupted ? EINTR : error;
  // Linux restarts no wait that has a deadline.
  kernel::testCancel();
  return call.isEndedBySignal() ? EINTR : error;
}

// Beside the value in an operand.
constexpr Value kAwaitsOther = Value{1} << 32;
constexpr Value kAwaitsEqual = Value{2} << 32;

// An operation that blocks has to write, so this one writes what it read.
Outcome passIfAwaited(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  const bool equal = read == operation.operand % kAwaitsOther;
  return equal == (operation.operand >= kAwaitsEqual) ? becomes(read, Instruction::Load) : kBlocksOnLoad;
}

Patience patienceFor(long long timeout) {
  if (timeout <= 0) return {timeout < 0 ? Patience::Forever : Patience::Never};
  readClockForLibrary();
  Patience patience = Patience::lasting(timeout);
  patience.converted = false;
  return patience;
}

int withErrno(int error) {
  if (error == 0) return 0;
  errno = error == EBUSY ? EAGAIN : error;
  return -1;
}

}  // namespace

HEDDLE_HOOK(int, sem_init, (Semaphore * semaphore, int /*shared*/, unsigned count)) {
  if (count > INT_MAX) return withErrno(EINVAL);
  noteConstruction(semaphore);
  *semaphore = {.permits = static_cast<int>(count)};
  return 0;
}
HEDDLE_HOOK(int, sem_destroy, (Semaphore * semaphore)) {
  noteDestruction(permitsOf(semaphore), nullptr);
  semaphore->mark = kDestroyedMark;
  return 0;
}
HEDDLE_HOOK(int, sem_wait, (Semaphore * semaphore)) { return withErrno(awaitPermit(semaphore, {})); }
HEDDLE_HOOK(int, sem_trywait, (Semaphore * semaphore)) {
  return withErrno(acquirePermit(permitsOf(semaphore), {Patience::Never}));
}
HEDDLE_HOOK(int, sem_timedwait, (Semaphore * semaphore, const timespec* deadline)) {
  return withErrno(awaitPermit(semaphore, Patience::until(deadline)));
}
HEDDLE_HOOK(int, sem_clockwait, (Semaphore * semaphore, clockid_t clock, const timespec* deadline)) {
  return withErrno(awaitPermit(semaphore, Patience::until(deadline, clock)));
}
HEDDLE_HOOK(int, sem_post, (Semaphore * semaphore)) {
  return withErrno(releasePermits(permitsOf(semaphore), 1).wrote() ? 0 : EOVERFLOW);
}
HEDDLE_HOOK(int, sem_getvalue, (Semaphore * semaphore, int* count)) {
  const Operation look{.kind = OpKind::Load, .size = 4, .address = addressOf(permitsOf(semaphore))};
  const Value permits = perform(look, LoopPoint::Yes).read;
  noteRange(count, sizeof(*count), true, hookCaller());
  *count = static_cast<int>(permits);
  return 0;
}

HEDDLE_ENTRY(int, heddle_semaphore_acquire, (int* permits, long long timeout)) {
  if (runsNatively) return native::acquire(permits, timeout);
  return acquirePermit(permits, patienceFor(timeout)) == 0;
}

HEDDLE_ENTRY(int, heddle_semaphore_release, (int* permits, int count)) {
  if (runsNatively) return native::release(permits, count), 0;
  if (count < 0) fail(ViolationKind::Misuse, "releases a negative number of permits of {variable}", permits);
  return static_cast<int>(releasePermits(permits, count).read);
}

HEDDLE_ENTRY(void, heddle_misuse, (const char* message, const volatile void* object)) {
  if (!runsNatively && !replaysFormatOne()) fail(ViolationKind::Misuse, message, object);
}

HEDDLE_ENTRY(int, heddle_await, (const unsigned* word, unsigned value, int equal, long long timeout)) {
  if (runsNatively) return native::await(word, value, equal != 0, timeout);
  const Value awaited = value | (equal != 0 ? kAwaitsEqual : kAwaitsOther);
  if (inRule()) {
    const Value read = perform({.kind = OpKind::Load, .size = 4, .address = addressOf(word)}).read;
    if ((read == value) == (equal != 0)) return 1;
  }
  if (timeout >= 0)
    return acquire<passIfAwaited>(word, Action::Acquire, Order::Acquire, patienceFor(timeout), awaited) == 0;
  if (!machine.solo)
    perform({.kind = OpKind::Pause, .action = Action::Wait, .address = addressOf(word) | kVirtualBit});
  perform({.kind = OpKind::Update,
           .order = Order::Acquire,
           .blocking = true,
           .fresh = true,
           .action = Action::Sleep,
           .size = 4,
           .address = addressOf(word),
           .operand = awaited,
           .expected = addressOf(word) | kVirtualBit,
           .transition = passIfAwaited});
  return 1;
}

HEDDLE_LEAF(void, heddle_end_awaits, ()) {
  if (runsNatively) native::notify();
}

}  // namespace heddle
