// Waiting on an address: the futex system call, and the model of atomic::wait.
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/memory/locations.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/objects/wait_queues.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/locks.hpp"
#include "runtime/hooks/native_calls.hpp"

namespace heddle {
namespace {

/// A larger count stands for all waiters.
constexpr int kWakeAll = 1 << 14;

std::uintptr_t queueOf(const volatile void* address) { return addressOf(address) | kVirtualBit; }

long failWith(int error) {
  errno = error;
  return -1;
}

long waitOnFutex(const std::uint32_t* word, std::uint32_t expected, const timespec* timeout, bool relative) {
  const bool mayWakeSpuriously = machine.options.allowsSpurious && !modules.isLibrary(hookCaller());
  Waking waking = chooseWaking(timeout != nullptr, mayWakeSpuriously);
  if (waking == Waking::Notified) lockQueue(queueOf(word), true);
  const Operation look{
      .kind = OpKind::Load, .fresh = true, .continuesStep = true, .size = 4, .address = addressOf(word)};
  if (perform(look).read != expected) {
    if (waking == Waking::Notified) unlockQueue(queueOf(word));
    return failWith(EAGAIN);
  }
  if (waking == Waking::Notified) {
    enqueue(queueOf(word));
    forgetResults();
    if (sleepUntilWoken(queueOf(word), timeout != nullptr) == Woken::No) waking = Waking::TimedOut;
  }
  if (waking != Waking::TimedOut) return 0;
  relative ? passTime(toNanoseconds(*timeout)) : reachDeadline(toNanoseconds(*timeout));
  return failWith(ETIMEDOUT);
}

long wakeOnFutex(const std::uint32_t* word, int count) {
  if (count >= kWakeAll) return static_cast<long>(notify(queueOf(word), true));
  long woken = 0;
  while (woken < std::max(count, 1) && notify(queueOf(word), false, woken != 0) != 0) ++woken;
  return woken;
}

long futex(const std::uint32_t* word, int operation, std::uint32_t value, const timespec* timeout,
           std::uint32_t bits) {
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT) return waitOnFutex(word, value, timeout, true);
  if (command == FUTEX_WAKE) return wakeOnFutex(word, static_cast<int>(value));
  if (command == FUTEX_WAIT_BITSET && bits == FUTEX_BITSET_MATCH_ANY)
    return waitOnFutex(word, value, timeout, false);
  if (command == FUTEX_WAKE_BITSET && bits == FUTEX_BITSET_MATCH_ANY)
    return wakeOnFutex(word, static_cast<int>(value));
  refuse(fmt::format("futex operation {} is not modelled: only plain waits and wakes are", command));
}

}  // namespace

extern "C" {
int heddle_hook_sched_yield();
int heddle_hook_gettid();
long heddle_hook_getrandom(void*, std::size_t, unsigned);
}

HEDDLE_HOOK(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
  switch (number) {
    case SYS_futex:
      return futex(pointerTo<std::uint32_t>(a), static_cast<int>(b), static_cast<std::uint32_t>(c),
                   pointerTo<timespec>(d), static_cast<std::uint32_t>(f));
    case SYS_sched_yield: return heddle_hook_sched_yield();
    case SYS_gettid: return heddle_hook_gettid();
    case SYS_getrandom: return heddle_hook_getrandom(pointerTo(a), b, 0);
    case SYS_getpid:
    case SYS_write: break;
    default:
      if (machine.options.explored) refuse(fmt::format("system call {} is not modelled", number));
  }
  return heddle_real_syscall(number, a, b, c, d, e, f);
}

HEDDLE_ENTRY(void, heddle_wait_begin, (const volatile void* address)) {
  if (runsNatively) return native::waitBegin();
  lockQueue(queueOf(address), false);
  running->testsBeforeWaiting = true;
}

HEDDLE_ENTRY(int, heddle_wait_end, (const volatile void* address, int sleep, long long timeout)) {
  if (runsNatively) return native::waitEnd(sleep != 0, timeout);
  running->testsBeforeWaiting = false;
  const bool timed = timeout >= 0;
  bool timesOut = sleep != 0 && timed && chooseTimeOut();
  if (sleep == 0 || timesOut) {
    unlockQueue(queueOf(address));
  } else {
    enqueue(queueOf(address));
    forgetResults();
    timesOut = sleepUntilWoken(queueOf(address), timed) == Woken::No;
  }
  if (timesOut) passTime(timeout);
  return !timesOut;
}

HEDDLE_ENTRY(void, heddle_notify, (const volatile void* address, int all)) {
  if (runsNatively) return native::notify();
  notify(queueOf(address), all != 0);
}

}  // namespace heddle
