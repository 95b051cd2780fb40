// Clocks, sleeps and yields. All clocks follow one virtual time, and nothing really waits.
#include <sys/time.h>

#include "runtime/arch/x86_64/system/cycle_counter.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/hooks/threading/native_calls.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {
namespace {

constexpr Nanoseconds kSecond = kNanosecondsPerSecond;

void yield() {
  static constexpr Operation kYield{.kind = OpKind::Pause, .action = Action::Yield};
  perform(kYield, LoopPoint::Yes);
}

/// Returns 0, or EINTR with all of the time left. A signal ends it either at once or at its very end.
int sleepInterruptibly(const Patience& patience) {
  const kernel::InterruptibleCall call(kernel::Restart::Never);
  if (call.isEndedBySignal()) return EINTR;
  sleepThrough(patience);
  kernel::testCancel();
  return call.wasInterrupted || call.isEndedBySignal() ? EINTR : 0;
}

// `sleep_until` has read the clock, and on one that may be set back it does so again.
int sleepFor(Nanoseconds duration, timespec* rest = nullptr) {
  const Patience patience = Patience::lasting(duration);
  const int error = sleepInterruptibly(patience);
  expectLibraryCheck(patience.deadline);
  if (error != 0 && rest != nullptr) {
    noteRange(rest, sizeof(*rest), true, hookCaller());
    *rest = {duration / kSecond, duration % kSecond};
  }
  return error;
}

/// Negative numbers name the CPU clocks of other processes and threads, and Linux has retired 10.
bool isClock(clockid_t clock) { return clock <= CLOCK_TAI && clock != 10; }

int failWithErrno(int error) {
  errno = error;
  return -1;
}

Nanoseconds readClockFor(std::uintptr_t pc, clockid_t clock) {
  if (running->outside) return 0;
  return (isInLibraryHeader(pc) ? readClockForLibrary(pc) : readClock()) - lagOf(clock);
}

}  // namespace

HEDDLE_ENTRY(Nanoseconds, heddle_steady_now, ()) {
  return runsNatively ? native::readClock(CLOCK_MONOTONIC) : readClockFor(HEDDLE_CALLER, CLOCK_MONOTONIC);
}
HEDDLE_ENTRY(Nanoseconds, heddle_system_now, ()) {
  return runsNatively ? native::readClock(CLOCK_REALTIME) : readClockFor(HEDDLE_CALLER, CLOCK_REALTIME);
}
HEDDLE_ENTRY(Nanoseconds, heddle_cycle_counter, ()) {
  return running->outside || runsNatively || !machine.options.explored ? realCycleCount() : readClock();
}
HEDDLE_LEAF(Nanoseconds, heddle_library_time, (int steady)) {
  const clockid_t clock = steady != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
  if (runsNatively) return native::readClock(clock);
  return readClockForDeadline() - lagOf(clock);
}
HEDDLE_VERSIONED(heddle_steady_now, "_ZNSt6chrono3_V212steady_clock3nowEv", "GLIBCXX_3.4.19");
HEDDLE_VERSIONED(heddle_system_now, "_ZNSt6chrono3_V212system_clock3nowEv", "GLIBCXX_3.4.19");

HEDDLE_HOOK(int, clock_gettime, (clockid_t clock, timespec* result)) {
  if (!isClock(clock)) return failWithErrno(EINVAL);
  const Nanoseconds now = readClock() - lagOf(clock);
  noteRange(result, sizeof(*result), true, hookCaller());
  *result = {now / kSecond, now % kSecond};
  return 0;
}

HEDDLE_HOOK(int, timespec_get, (timespec * result, int base)) {
  if (base != TIME_UTC) return 0;
  heddle_hook_clock_gettime(CLOCK_REALTIME, result);
  return base;
}

HEDDLE_HOOK(int, gettimeofday, (timeval * result, void* /*zone*/)) {
  if (result == nullptr) return 0;
  const Nanoseconds now = readClock();
  noteRange(result, sizeof(*result), true, hookCaller());
  *result = {now / kSecond, now % kSecond / 1000};
  return 0;
}

HEDDLE_HOOK(time_t, time, (time_t * result)) {
  const time_t now = readClock() / kSecond;
  if (result == nullptr) return now;
  noteRange(result, sizeof(*result), true, hookCaller());
  return *result = now;
}

HEDDLE_HOOK(clock_t, clock, ()) { return readClock() / (kSecond / CLOCKS_PER_SEC); }

HEDDLE_HOOK(int, sched_yield, ()) {
  yield();
  return 0;
}

HEDDLE_HOOK(int, nanosleep, (const timespec* duration, timespec* rest)) {
  const int error = isDuration(readTimespec(duration)) ? sleepFor(toNanoseconds(*duration), rest) : EINVAL;
  return error == 0 ? 0 : failWithErrno(error);
}
HEDDLE_HOOK(int, usleep, (unsigned microseconds)) {
  return sleepFor(Nanoseconds{microseconds} * 1000) == 0 ? 0 : failWithErrno(EINTR);
}
HEDDLE_HOOK(unsigned, sleep, (unsigned seconds)) { return sleepFor(seconds * kSecond) == 0 ? 0 : seconds; }

HEDDLE_HOOK(int, clock_nanosleep, (clockid_t clock, int flags, const timespec* time, timespec* rest)) {
  if (!isClock(clock) || clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  if (clock >= CLOCK_MONOTONIC_RAW && clock <= CLOCK_MONOTONIC_COARSE) return ENOTSUP;
  if (!isDuration(readTimespec(time))) return EINVAL;
  if ((flags & TIMER_ABSTIME) == 0) return sleepFor(toNanoseconds(*time), rest);
  return sleepInterruptibly(Patience::until(time, lagOf(clock) == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC));
}

}  // namespace heddle
