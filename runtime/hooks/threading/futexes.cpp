// Waiting on an address: the futex system call, and the model of atomic::wait.
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/native_calls.hpp"
#include "runtime/kernel/calls/system_calls.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/objects/wait_queues.hpp"

namespace heddle {
namespace {

/// A larger count stands for all waiters.
constexpr int kWakeAll = 1 << 14;

std::uintptr_t queueOf(const volatile void* address) { return addressOf(address) | kVirtualBit; }

long failWith(int error) {
  errno = error;
  return -1;
}

/// The kernel has a full barrier between a waiter's writes and its test, and before it looks for waiters.
void passKernelBarrier(bool continuesStep) {
  perform({.kind = OpKind::Fence,
           .order = Order::SeqCst,
           .continuesStep = continuesStep,
           .action = Action::Internal});
}

long waitOnFutex(const std::uint32_t* word, std::uintptr_t queue, std::uint32_t expected, Patience patience) {
  const bool mayWakeSpuriously = machine.options.allowsSpurious && !modules.isLibrary(hookCaller());
  Waking waking = chooseWaking(patience.kind == Patience::Until, mayWakeSpuriously);
  passKernelBarrier(true);
  if (waking == Waking::Notified) lockQueue(queue, true);
  const Operation look{
      .kind = OpKind::Load, .fresh = true, .continuesStep = true, .size = 4, .address = addressOf(word)};
  if (perform(look).read != expected) {
    if (waking == Waking::Notified) unlockQueue(queue);
    return failWith(EAGAIN);
  }
  if (waking == Waking::Notified) {
    enqueue(queue);
    forgetResults();
    if (sleepUntilWoken(queue, patience) == Woken::No) waking = Waking::TimedOut;
  }
  return waking == Waking::TimedOut ? failWith(timeOut(patience)) : 0;
}

long wakeOnFutex(std::uintptr_t queue, int count) {
  passKernelBarrier(false);
  if (count >= kWakeAll) return static_cast<long>(notify(queue, true, true));
  long woken = 0;
  while (woken < std::max(count, 1) && notify(queue, false, true) != 0) ++woken;
  return woken;
}

long futex(const std::uint32_t* word, int operation, std::uint32_t value, const timespec* timeout,
           std::uint32_t bits) {
  const int command = operation & FUTEX_CMD_MASK;
  const bool hasBits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  if (hasBits ? bits != 0 && bits != FUTEX_BITSET_MATCH_ANY : command != FUTEX_WAIT && command != FUTEX_WAKE)
    refuse(fmt::format("futex operation {} is not modelled: use plain waits and wakes", command));
  const bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
  if (waits && timeout != nullptr && !isDuration(readTimespec(timeout))) return failWith(EINVAL);
  if ((operation & FUTEX_CLOCK_REALTIME) != 0 && command != FUTEX_WAIT_BITSET) return failWith(ENOSYS);
  if ((hasBits && bits == 0) || addressOf(word) % sizeof(*word) != 0) return failWith(EINVAL);
  // The kernel keys a private futex and a shared one differently, so neither wakes the other's waiters.
  const bool isShared = (operation & FUTEX_PRIVATE_FLAG) == 0 && !replaysFormatOne();
  const std::uintptr_t queue = queueOf(word) + (isShared ? 1 : 0);
  if (!waits) return wakeOnFutex(queue, static_cast<int>(value));
  if (timeout == nullptr) return waitOnFutex(word, queue, value, {});
  const clockid_t clock = (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  return waitOnFutex(word, queue, value,
                     hasBits ? Patience::until(timeout, clock) : Patience::lasting(toNanoseconds(*timeout)));
}

}  // namespace

HEDDLE_HOOK(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
  if (number == SYS_futex) {
    return futex(pointerTo<std::uint32_t>(a), static_cast<int>(b), static_cast<std::uint32_t>(c),
                 pointerTo<timespec>(d), static_cast<std::uint32_t>(f));
  }
  const auto result = kernel::callByNumber(number, {a, b, c, d, e, f});
  return result ? *result : heddle_real_syscall(number, a, b, c, d, e, f);
}

HEDDLE_ENTRY(void, heddle_wait_begin, (const volatile void* address)) {
  if (runsNatively) return native::waitBegin();
  lockQueue(queueOf(address), false);
  running->testsBeforeWaiting = true;
}

HEDDLE_ENTRY(int, heddle_wait_end, (const volatile void* address, int sleep, long long timeout)) {
  if (runsNatively) return native::waitEnd(sleep != 0, timeout);
  running->testsBeforeWaiting = false;
  const Patience patience = timeout < 0 ? Patience{} : Patience::lasting(timeout);
  bool timesOut = sleep != 0 && patience.kind == Patience::Until && chooseTimeOut();
  if (sleep == 0 || timesOut) {
    unlockQueue(queueOf(address));
  } else {
    enqueue(queueOf(address));
    forgetResults();
    timesOut = sleepUntilWoken(queueOf(address), patience) == Woken::No;
  }
  if (timesOut) timeOut(patience);
  return !timesOut;
}

HEDDLE_ENTRY(void, heddle_notify, (const volatile void* address, int all)) {
  if (runsNatively) return native::notify();
  notify(queueOf(address), all != 0);
}

}  // namespace heddle
