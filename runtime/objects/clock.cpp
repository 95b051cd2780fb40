#include "runtime/objects/clock.hpp"

#include <algorithm>
#include <utility>

#include "runtime/machine/extras.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/loops/visits.hpp"

namespace heddle {

Pool<ClockChange> clockChanges;

namespace {

constexpr Nanoseconds kEpoch = Nanoseconds{1'700'000'000} * 1'000'000'000;
constexpr Nanoseconds kEndOfTime = 4 * kEpoch;
constexpr Nanoseconds kLongestTick = 10'000'000;
/// A loop that this much time leaves unchanged does not depend on the time.
constexpr Nanoseconds kLongestWait = Nanoseconds{365} * 24 * 3600 * 1'000'000'000;
constexpr std::uint32_t kUnhurriedReadings = 32;

using Use = ThreadExtras::Use;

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

/// Whether the thread's locals hold a time besides its last reading and the deadline that came of it.
bool holdsOtherTime(const ThreadExtras& own) {
  return holdsLiveValue(*running, [&](std::int64_t value) {
    return value >= kEpoch && value <= kEpoch + 2 * kLongestWait && value != own.lastReading &&
           value != own.missedDeadline;
  });
}

void noteSite() {
  const std::uint32_t site =
      (running->stack.contains(running->call.stackPointer) ? callSite(*running) : 0) | 1U << 31;
  const std::uint32_t before = std::exchange(machine.program.clockSite, site);
  machine.program.clockHasSeveralSites |= before != 0 && before != site;
}

}  // namespace

// Ticks double from a microsecond, so that a loop that polls the clock soon reaches its deadline.
// If only time passes in a loop, its wait then doubles until that is the longest, and the clock stops. A
// loop that renews the deadline of a wait hurries from the start, since each of its time-outs is a choice. It
// goes there at once if it holds no time to measure against.
Nanoseconds readClock() {
  ThreadExtras& own = extras();
  const bool isTests = !inRule() && running->quiet == 0;
  if (isTests) noteSite();
  const bool idle = isTests && !machine.solo && running->stack.contains(running->call.stackPointer) &&
                    onlyTimeHasPassed(*running, own.readings, own.lastAdvance);
  const bool renewsDeadline = std::exchange(own.readingUse, Use::None) == Use::MissedDeadline;
  const Nanoseconds waited = own.lastReading - own.idleSince;
  own.idleReadings = idle ? own.idleReadings + 1 : 0;
  own.pendingEcho = own.lastAdvance = 0;
  if (idle && waited >= kLongestWait) return own.lastReading;

  Nanoseconds time =
      currentTime() + std::min(kLongestTick, Nanoseconds{1000} << std::min(own.readings++, 20U));
  if (idle && renewsDeadline && !holdsOtherTime(own)) {
    time += kLongestWait;
    if (machine.program.clockHasSeveralSites)
      machine.program.skippedTimeAt = wordAt(running->call.stackPointer) - 1;
  }
  if ((idle && renewsDeadline) || own.idleReadings > kUnhurriedReadings)
    time += std::max<Nanoseconds>(waited, 0);
  if (!idle) own.idleSince = time;
  setTime(time);
  ++running->progress;
  own.lastAdvance = time - own.lastReading;
  return own.lastReading = time;
}

Nanoseconds readClockForLibrary() {
  ThreadExtras& own = extras();
  if (own.readingUse == Use::None) own.readingUse = Use::ForLibrary;
  return std::max(stillTime(), std::exchange(own.pendingEcho, 0));
}

void passTime(Nanoseconds duration) { setTime(currentTime() + std::clamp<Nanoseconds>(duration, 0, kEpoch)); }

void reachDeadline(Nanoseconds deadline) {
  ThreadExtras& own = extras();
  if (own.readingUse == Use::None && deadline > own.lastReading) own.readingUse = Use::MissedDeadline;
  own.missedDeadline = deadline;
  passTime(std::max<Nanoseconds>(deadline, 0) - stillTime());
}

void echoDeadline(Nanoseconds deadline) { extras().pendingEcho = deadline; }

void echoSleep(Nanoseconds duration) {
  echoDeadline(stillTime() + std::clamp<Nanoseconds>(duration, 0, kEpoch));
}

}  // namespace heddle
