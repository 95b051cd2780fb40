// POSIX semaphores, and the model of std::counting_semaphore. The state is the number of permits.
#include <cerrno>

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
  Patience patience{timeout < 0 ? Patience::Forever : Patience::Never};
  if (timeout > 0) patience = {Patience::Until, readClockForLibrary() + timeout};
  return acquirePermit(permits, patience) == 0;
}

HEDDLE_ENTRY(void, heddle_semaphore_release, (int* permits, int count)) {
  if (runsNatively) return native::release(permits, count);
  if (count < 0) fail(ViolationKind::Misuse, "releases a negative number of permits of {variable}", permits);
  releasePermits(permits, count);
}

}  // namespace heddle
