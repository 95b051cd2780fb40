#include "runtime/objects/deadlines.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/memory/accesses.hpp"

namespace heddle {
namespace {

constexpr Nanoseconds kCentury = 100 * kYear;

Patience patienceBetween(Nanoseconds origin, Nanoseconds deadline) {
  ThreadClock& own = ownClock();
  Patience patience{.kind = Patience::Until,
                    .converted = std::exchange(own.openings, 0) >= 2,
                    .deadline = deadline,
                    .duration = deadline - origin};
  own.echo = own.checks = 0;
  if (const auto limit = patienceLimit()) {
    const std::uint32_t site = callSite(*running);
    if (std::exchange(own.waitSite, site) != site) own.nextLeap = 0;
    if (patience.duration >= *limit || own.nextLeap != 0) patience.kind = Patience::Long;
  }
  if (replaysFormatOne()) {
    patience.converted = false;
  } else if (patience.duration >= kDecade) {
    patience.kind = Patience::Forever;
  }
  return patience;
}

/// The time of a `Long` wait has passed already.
void passWait(const Patience& patience) {
  if (!patience.relative) missDeadline(patience.deadline);
  if (patience.kind == Patience::Long) return;
  if (patience.relative) return passTime(patience.duration);
  ThreadClock& own = ownClock();
  const Nanoseconds origin = originOfDeadline(patience.deadline);
  passTime(std::max<Nanoseconds>(patience.deadline, 0) - (own.isTestsDeadline ? currentTime() : origin));
  // A second wait for it takes no time.
  own.isTestsDeadline = !replaysFormatOne();
}

/// Raises the flag in a word of the thread's own, or waits until it can lower it.
Operation dueSignalOf(const Thread& thread, bool waits) {
  return {.kind = OpKind::Update,
          .blocking = waits,
          .fresh = true,
          .continuesStep = !waits,
          .action = waits ? Action::Sleep : Action::Internal,
          .size = 4,
          .address = (thread.stack.end - 32) | kVirtualBit,
          .expected = waits,
          .transition = [](const Operation& operation, Value read, std::uint32_t) {
            return Outcome{.written = 1 - read,
                           .effect = read == operation.expected ? Effect::Writes : Effect::Blocks};
          }};
}

ThreadClock* clockOf(const Thread& thread) {
  return thread.extras == nullptr ? nullptr : thread.extras->clock;
}

/// In an order that does not depend on the schedule.
Thread* nextDue() {
  Thread* next = nullptr;
  for (Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    const ThreadClock* clock = clockOf(*thread);
    if (clock != nullptr && clock->dueSignal != nullptr && clock->dueSignal == thread->pending &&
        (next == nullptr || precedes(thread, next)))
      next = thread;
  }
  return next;
}

// The others have that much less to wait. Those that are then within the patience may time out at any moment.
void advanceLongWaits(Nanoseconds elapsed) {
  for (Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (remainingWait(*thread) == 0) continue;
    ThreadClock& clock = *clockOf(*thread);
    clock.remaining -= elapsed;
    if (clock.remaining >= *machine.options.settings.patience) continue;
    clock.remaining = 0;
    touch(*thread);
    thread->pending = clock.dueSignal;
    thread->location = locate(*clock.dueSignal);
  }
  while (const Thread* due = nextDue()) {
    clockOf(*due)->dueSignal = nullptr;
    perform(dueSignalOf(*due, false));
  }
}

Operation endlessSleep() {
  return {
      .kind = OpKind::Update,
      .blocking = true,
      .fresh = true,
      .action = Action::Sleep,
      .size = 4,
      .address = (running->stack.end - 40) | kVirtualBit,
      .transition = [](const Operation&, Value, std::uint32_t) { return Outcome{.effect = Effect::Blocks}; }};
}

}  // namespace

Patience Patience::until(const timespec* deadline, clockid_t clock) {
  const timespec time = readTimespec(deadline);
  // A libstdc++ that moves each deadline to the system clock overflows on `time_point::max()`.
  const bool overflowed = clock == CLOCK_REALTIME && ownClock().openings >= 2 && time.tv_sec <= 0;
  if (!overflowed && (!isNormalised(time) || !canTimeWaits(clock))) return {Invalid};
  const Nanoseconds end = overflowed ? INT64_MAX : virtualTimeOf(toNanoseconds(time), lagOf(clock));
  // The library sets its deadlines against a reading that stands still, and the test against the real time.
  // One reading makes a deadline of a duration, and two more move it to another clock.
  const bool isTests = ownClock().openings % 2 == 0 && end != ownClock().lastDeadline;
  if (ThreadClock& own = ownClock(); own.openings % 2 != 0 || isTests)
    own.isTestsDeadline = isTests && (own.openings == 0 || own.opensInOneStep) && !replaysFormatOne();
  const Nanoseconds origin = originOfDeadline(end);
  return patienceBetween(isTests && patienceLimit() ? currentTime() : origin, end);
}

Patience Patience::lasting(Nanoseconds duration) {
  const Nanoseconds origin = ownClock().still;
  Patience patience = patienceBetween(origin, origin + std::clamp<Nanoseconds>(duration, 0, kCentury));
  patience.relative = true;
  return patience;
}

timespec readTimespec(const timespec* time) {
  if (running->quiet == 0 && !running->stack.contains(addressOf(time)))
    notePlainAccess({addressOf(time), sizeof(*time), false, wordAt(running->call.stackPointer)});
  return *time;
}

Nanoseconds toNanoseconds(const timespec& time) {
  return std::clamp<Nanoseconds>(time.tv_sec, 0, INT64_MAX / kNanosecondsPerSecond - 1) *
             kNanosecondsPerSecond +
         time.tv_nsec;
}

int timeOut(const Patience& patience) {
  if (patience.kind == Patience::Until && patience.duration > 0)
    noteDelay(Delay::Kind::TimeOut, patience.duration);
  passWait(patience);
  if (patience.converted) expectLibraryCheck(patience.deadline);
  return ETIMEDOUT;
}

void sleepThrough(const Patience& patience) {
  static constexpr Operation kYield{.kind = OpKind::Pause, .action = Action::Yield};
  perform(kYield, LoopPoint::Yes);
  if (patience.kind == Patience::Long) performPatiently(endlessSleep(), patience);
  if (patience.kind == Patience::Forever) perform(endlessSleep());
  passWait(patience);
}

void awaitStandstill() { performPatiently(endlessSleep(), {.kind = Patience::Long}); }

Performed performPatiently(const Operation& operation, const Patience& patience) {
  ThreadClock& own = ownClock();
  const Operation dueSignal = dueSignalOf(*running, true);
  const Nanoseconds leap = std::exchange(own.nextLeap, 0);
  const Nanoseconds deadline = currentTime() + patience.duration;
  own.dueSignal = &dueSignal;
  own.remaining = std::max(patience.duration, leap);
  const Performed performed = perform(operation);
  own.dueSignal = nullptr;
  const Nanoseconds remaining = std::exchange(own.remaining, 0);
  if (remaining != 0 && performed.wrote()) {
    if (leap == 0 && currentTime() > deadline)
      noteBound(
          "Shorter sleeps and waits add up to more than the wait at {line}, whose time-out --patience rules "
          "out.");
    return performed;
  }
  own.earnedLeap = leap;
  passTime(deadline - currentTime());
  if (remaining != 0) advanceLongWaits(remaining);
  return {};
}

Nanoseconds remainingWait(const Thread& thread) {
  return thread.status == Status::Ready && clockOf(thread) != nullptr ? clockOf(thread)->remaining : 0;
}

}  // namespace heddle
