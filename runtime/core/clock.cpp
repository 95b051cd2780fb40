#include "runtime/core/clock.hpp"

#include <algorithm>
#include <utility>

#include "runtime/core/extras.hpp"
#include "runtime/core/fiber.hpp"

namespace heddle {

Pool<ClockChange> clockChanges;

namespace {

constexpr Nanoseconds kEpoch = Nanoseconds{1'700'000'000} * 1'000'000'000;
constexpr Nanoseconds kEndOfTime = 4 * kEpoch;
constexpr Nanoseconds kLongestTick = 10'000'000;

Nanoseconds currentTime() {
  Nanoseconds time = kEpoch;
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    std::uint32_t change = thread->extras == nullptr ? 0 : thread->extras->clockChange;
    while (change != 0 && thread != running && !inRule() &&
           clockChanges[change - 1].epoch >= machine.happensBefore[thread->id]) {
      change = clockChanges[change - 1].previous;
    }
    if (change != 0) time = std::max(time, clockChanges[change - 1].time);
  }
  return time;
}

void setTime(Nanoseconds time) {
  if (inRule()) return;
  ThreadExtras& own = extras();
  clockChanges.push({std::min(time, kEndOfTime), running->epoch, own.clockChange});
  own.clockChange = clockChanges.size();
}

Nanoseconds stillTime() { return std::max(kEpoch, extras().lastReading); }

}  // namespace

// Ticks double from a microsecond, so that a loop that polls the clock soon reaches its deadline.
Nanoseconds readClock() {
  ThreadExtras& own = extras();
  const Nanoseconds time =
      currentTime() + std::min(kLongestTick, Nanoseconds{1000} << std::min(own.readings++, 20U));
  setTime(time);
  ++running->progress;
  own.pendingEcho = 0;
  return own.lastReading = time;
}

Nanoseconds readClockForLibrary() { return std::max(stillTime(), std::exchange(extras().pendingEcho, 0)); }

void passTime(Nanoseconds duration) { setTime(currentTime() + std::clamp<Nanoseconds>(duration, 0, kEpoch)); }

void reachDeadline(Nanoseconds deadline) { passTime(std::max<Nanoseconds>(deadline, 0) - stillTime()); }

void echoDeadline(Nanoseconds deadline) { extras().pendingEcho = deadline; }

void echoSleep(Nanoseconds duration) {
  echoDeadline(stillTime() + std::clamp<Nanoseconds>(duration, 0, kEpoch));
}

}  // namespace heddle
