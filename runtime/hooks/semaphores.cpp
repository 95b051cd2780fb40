// POSIX semaphores and the model of std::counting_semaphore, whose state is the number of permits, and the
// wait that the models of latches, barriers and futures share.
#include <cerrno>

#include "runtime/memory/locations.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/locks.hpp"
#include "runtime/hooks/native_calls.hpp"

namespace heddle {
namespace {

Outcome takePermit(const Operation& /*operation*/, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? kBlocks : becomes(read - 1);
}

int acquirePermit(int* permits, Patience patience) {
  return acquire<takePermit>(permits, Action::Acquire, Order::Acquire, patience);
}

void releasePermits(int* permits, int count) {
  updateState(addressOf(permits), Action::Release, Order::Release, false, count,
              [](const Operation& operation, Value read, std::uint32_t) {
                return becomes(static_cast<std::uint32_t>(read + operation.operand));
              });
}

// Beside the value in an operand.
constexpr Value kAwaitsOther = Value{1} << 32;
constexpr Value kAwaitsEqual = Value{2} << 32;

// An operation that blocks has to write, so this one writes what it read.
Outcome passIfAwaited(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  const bool equal = read == operation.operand % kAwaitsOther;
  return equal == (operation.operand >= kAwaitsEqual) ? becomes(read) : kBlocks;
}

Patience patienceFor(long long timeout) {
  if (timeout > 0) return {Patience::Until, readClockForLibrary() + timeout};
  return {timeout < 0 ? Patience::Forever : Patience::Never};
}

int withErrno(int error) {
  if (error == 0) return 0;
  errno = error == EBUSY ? EAGAIN : error;
  return -1;
}

}  // namespace

HEDDLE_HOOK(int, sem_init, (int* permits, int /*shared*/, unsigned count)) {
  noteConstruction(permits);
  *permits = static_cast<int>(count);
  return 0;
}
HEDDLE_HOOK(int, sem_destroy, (int* permits)) {
  noteDestruction(permits, nullptr);
  return 0;
}
HEDDLE_HOOK(int, sem_wait, (int* permits)) { return acquirePermit(permits, {}); }
HEDDLE_HOOK(int, sem_trywait, (int* permits)) { return withErrno(acquirePermit(permits, {Patience::Never})); }
HEDDLE_HOOK(int, sem_timedwait, (int* permits, const timespec* deadline)) {
  return withErrno(acquirePermit(permits, Patience::until(deadline)));
}
HEDDLE_HOOK(int, sem_clockwait, (int* permits, clockid_t, const timespec* deadline)) {
  return withErrno(acquirePermit(permits, Patience::until(deadline)));
}
HEDDLE_HOOK(int, sem_post, (int* permits)) {
  releasePermits(permits, 1);
  return 0;
}
HEDDLE_HOOK(int, sem_getvalue, (int* permits, int* count)) {
  const Operation look{.kind = OpKind::Load, .fresh = true, .size = 4, .address = addressOf(permits)};
  *count = static_cast<int>(perform(look, LoopPoint::Yes).read);
  return 0;
}

HEDDLE_ENTRY(int, heddle_semaphore_acquire, (int* permits, long long timeout)) {
  if (runsNatively) return native::acquire(permits, timeout);
  return acquirePermit(permits, patienceFor(timeout)) == 0;
}

HEDDLE_ENTRY(void, heddle_semaphore_release, (int* permits, int count)) {
  if (runsNatively) return native::release(permits, count);
  if (count < 0) fail(ViolationKind::Misuse, "releases a negative number of permits of {variable}", permits);
  releasePermits(permits, count);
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
