// Clocks, sleeps and yields. All clocks show the same virtual time, and nothing really waits.
#include <sys/time.h>

#include "runtime/machine/modules.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/locks.hpp"
#include "runtime/hooks/native_calls.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

constexpr Nanoseconds kSecond = 1'000'000'000;

void yield() {
  static constexpr Operation kYield{.kind = OpKind::Pause, .action = Action::Yield};
  perform(kYield, LoopPoint::Yes);
}

int sleepFor(Nanoseconds duration) {
  yield();
  passTime(duration);
  echoSleep(duration);
  return 0;
}

Nanoseconds readClockFor(std::uintptr_t pc) {
  if (running->outside) return 0;
  return isInLibraryHeader(pc) ? readClockForLibrary() : readClock();
}

}  // namespace

HEDDLE_ENTRY(Nanoseconds, heddle_steady_now, ()) {
  return runsNatively ? native::readClock(CLOCK_MONOTONIC) : readClockFor(HEDDLE_CALLER);
}
HEDDLE_ENTRY(Nanoseconds, heddle_system_now, ()) {
  return runsNatively ? native::readClock(CLOCK_REALTIME) : readClockFor(HEDDLE_CALLER);
}
HEDDLE_LEAF(Nanoseconds, heddle_library_time, (int steady)) {
  if (runsNatively) return native::readClock(steady != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME);
  return readClockForLibrary();
}
HEDDLE_VERSIONED(heddle_steady_now, "_ZNSt6chrono3_V212steady_clock3nowEv", "GLIBCXX_3.4.19");
HEDDLE_VERSIONED(heddle_system_now, "_ZNSt6chrono3_V212system_clock3nowEv", "GLIBCXX_3.4.19");

HEDDLE_HOOK(int, clock_gettime, (clockid_t /*clock*/, timespec* result)) {
  const Nanoseconds now = readClock();
  noteRange(result, sizeof(*result), true, hookCaller());
  *result = {now / kSecond, now % kSecond};
  return 0;
}

HEDDLE_HOOK(int, timespec_get, (timespec * result, int base)) {
  heddle_hook_clock_gettime(CLOCK_REALTIME, result);
  return base;
}

HEDDLE_HOOK(int, gettimeofday, (timeval * result, void* /*zone*/)) {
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

HEDDLE_HOOK(int, nanosleep, (const timespec* duration, timespec* /*rest*/)) {
  return sleepFor(toNanoseconds(*duration));
}
HEDDLE_HOOK(int, usleep, (unsigned microseconds)) { return sleepFor(Nanoseconds{microseconds} * 1000); }
HEDDLE_HOOK(unsigned, sleep, (unsigned seconds)) { return sleepFor(seconds * kSecond); }

HEDDLE_HOOK(int, clock_nanosleep,
            (clockid_t /*clock*/, int flags, const timespec* time, timespec* /*rest*/)) {
  if ((flags & TIMER_ABSTIME) == 0) return sleepFor(toNanoseconds(*time));
  yield();
  reachDeadline(toNanoseconds(*time));
  return 0;
}

}  // namespace heddle
