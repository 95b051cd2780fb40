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
/// A poller is seen to stutter within fewer.
constexpr std::uint32_t kManyShortWaits = 16;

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
    if (patience.duration >= *limit || own.nextLeap != 0 || addsUpToPatience(patience.duration))
      patience.kind = Patience::Long;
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
  countShortWait(patience.duration);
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

Nanoseconds sleptByAll() {
  Nanoseconds sum = 0;
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads))
    sum += clockOf(*thread) != nullptr ? clockOf(*thread)->sleptInAll : 0;
  return sum;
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
// Nor is more left than there is from now to their ends, which counts the short waits on the way here.
void advanceLongWaits(Nanoseconds elapsed) {
  for (Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (remainingWait(*thread) == 0) continue;
    ThreadClock& clock = *clockOf(*thread);
    clock.remaining = std::min(clock.remaining - elapsed, clock.end - currentTime());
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
  const bool waitsAgain = ownClock().openings == 0 && end == ownClock().lastDeadline;
  const Nanoseconds origin = originOfDeadline(end);
  if (!patienceLimit()) return patienceBetween(origin, end);
  // A `wait_for` whose predicate held leaves a reading behind, which would look like this wait's.
  if (ownClock().openings == 1 && machine.program.clockSite != 0 &&
      currentTime() - origin >= *patienceLimit())
    noteCaveat(
        "{line} is taken to wait for a duration, so under --patience it may end later than a deadline would");
  // A wait that has been woken goes on for only the time that is left.
  ThreadClock& own = ownClock();
  const Nanoseconds passed = currentTime() - std::exchange(own.began, currentTime());
  own.origin = isTests ? currentTime() : origin + (waitsAgain ? passed : 0);
  return patienceBetween(own.origin, end);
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

// The laps of a loop in which nothing but time changes are dropped, or sped up.
void countShortWait(Nanoseconds duration) {
  if (!patienceLimit()) return;
  ThreadClock& own = ownClock();
  if (own.idleReadings != 0 || running->repeat.sameState || duration <= 0) return;
  ++own.shortWaits;
  own.slept += duration;
  own.sleptInAll += duration;
}

bool addsUpToPatience(Nanoseconds duration) {
  const auto limit = patienceLimit();
  if (!limit || !machine.time.addsUpShortWaits) return false;
  const ThreadClock& own = ownClock();
  return own.shortWaits >= kManyShortWaits && own.nextLeap == 0 && duration < *limit &&
         own.slept + duration >= *limit;
}

void noteOverdueWaits() {
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (remainingWait(*thread) != 0 && clockOf(*thread)->end < currentTime())
      noteBound(
          "Short sleeps and waits add up to more than another thread's long one, which the exit at {line} "
          "cuts off.");
  }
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
  const bool isOfShortWaits = addsUpToPatience(patience.duration);
  const Nanoseconds leap = std::exchange(own.nextLeap, 0);
  const Nanoseconds deadline = currentTime() + patience.duration;
  own.dueSignal = &dueSignal;
  own.remaining = std::max(patience.duration + (isOfShortWaits ? own.slept : 0), leap);
  own.end = currentTime() + own.remaining;
  own.slept = own.shortWaits = 0;
  const Performed performed = perform(operation);
  own.dueSignal = nullptr;
  const Nanoseconds remaining = std::exchange(own.remaining, 0);
  const bool isWoken = remaining != 0 && performed.wrote();
  if (isOfShortWaits) {
    noteBound(
        "The short waits at {line} add up to the patience, so every other thread was let catch up there.");
  } else if (remaining != 0 && leap == 0 && currentTime() > deadline &&
             (isWoken || sleptByAll() > remaining)) {
    noteBound(
        "Shorter sleeps and waits add up to more than the wait at {line}, which --patience lets end only "
        "after them.");
  }
  if (isWoken) {
    // A loop that waits again is nearer to its deadline.
    if (remaining < patience.duration && !patience.relative) ++running->progress;
    return performed;
  }
  own.earnedLeap = leap;
  passTime(deadline - currentTime());
  if (remaining != 0) advanceLongWaits(isOfShortWaits ? 0 : remaining);
  return {};
}

Nanoseconds remainingWait(const Thread& thread) {
  return thread.status == Status::Ready && clockOf(thread) != nullptr ? clockOf(thread)->remaining : 0;
}

}  // namespace heddle
