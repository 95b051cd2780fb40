// Virtual time. Each thread has its own, which catches up with all that causally precedes it.
//
// Lemma (idle-time): a loop that is back at a reading with nothing changed but its time stamps can only be
// waiting for some time to come. A thread may be held up for any length before a reading, so a longer step
// there gives a real execution, and the iterations that it skips had no effect. The steps double, so the loop
// sees each deadline pass before twice its length has. What it would have done only between two deadlines
// that are closer than that is lost.
#pragma once

#include <ctime>

#include "runtime/machine/machine.hpp"
#include "runtime/vocabulary/time_model.hpp"

namespace heddle {

/// A deadline that is this far away never comes.
inline constexpr Nanoseconds kDecade = 10 * kYear;

/// None is added while the clock is frozen.
struct ClockChange {
  Nanoseconds time;
  Nanoseconds reading;  ///< The thread's last.
  EventId epoch;
  std::uint32_t previous;
};
extern Pool<ClockChange> clockChanges;

/// Since the root ran alone.
inline bool hasClockMoved() { return !clockChanges.empty() && clockChanges.back().epoch != 0; }

/// Whether steps and clocks are to be those of release 0.1.0.
inline bool replaysFormatOne() { return machine.options.settings.scriptFormat == 1; }

/// How far the clock is behind the virtual time, which is the date. A deadline that is taken from one kind of
/// clock and given to the other is thus long past, or never comes. Seconds stay above any count of
/// nanoseconds.
inline Nanoseconds lagOf(clockid_t clock) {
  const bool showsDate = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                         clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return showsDate || replaysFormatOne() ? 0 : kMonotonicLag;
}

/// The virtual time at which a clock with this lag shows `shown`.
constexpr Nanoseconds virtualTimeOf(Nanoseconds shown, Nanoseconds lag) {
  return std::min(shown, INT64_MAX - lag) + lag;
}

/// That of `--patience`, where it applies. A hand-written schedule decides for itself when to time out.
inline std::optional<Nanoseconds> patienceLimit() {
  return machine.cooperative || machine.solo ? std::nullopt : machine.options.settings.patience;
}

struct ThreadClock {
  // The test's own readings.
  Nanoseconds lastReading = 0;
  Nanoseconds lastAdvance = 0;  ///< From the reading before the last to the last.
  Nanoseconds idleSince = 0;    ///< The last reading before which more than the time had changed.
  Nanoseconds missedDeadline = 0;
  std::uint32_t readings = 0;
  std::uint32_t idleReadings = 0;
  /// What has come of the last reading.
  enum class Use : std::uint8_t { None, ForLibrary, MissedDeadline } readingUse = Use::None;
  bool missedBefore = false;  ///< So it went with the reading before, in the same idle loop.

  // The library's.
  std::uint8_t openings = 0;    ///< Its readings towards the next wait, counted up to 3.
  bool opensInOneStep = false;  ///< The last two of those were made in one.
  bool isTestsDeadline =
      false;                ///< `lastDeadline` is a time of the test's own, and not the end of a duration.
  std::uint8_t checks = 0;  ///< Those still to come with which it judges the last one.
  std::uintptr_t openedAt = 0;  ///< The code that made the last of the `openings`, if that is known.
  Nanoseconds still = 0;        ///< What it reads.
  Nanoseconds echo = 0;         ///< A deadline that it is about to compare the clock with.
  Nanoseconds lastEcho = 0;     ///< Its last reading, if that was one.
  Nanoseconds lastDeadline = 0;
  Nanoseconds origin = 0;  ///< Of `lastDeadline`.

  // Under `--patience`.
  Nanoseconds remaining = 0;             ///< Of a `Long` wait; 0 outside one.
  const Operation* dueSignal = nullptr;  ///< Ends that wait when another thread's time-out brings it near.
  Nanoseconds nextLeap = 0;              ///< An idle loop may skip this much time, once nothing else can run.
  Nanoseconds earnedLeap = 0;            ///< The same, when that has been so.
  Nanoseconds began = 0;                 ///< When its latest wait for a deadline did.
  Nanoseconds end = 0;                   ///< Of a `Long` wait.
  Nanoseconds slept = 0;  ///< In the `shortWaits` that have timed out since its last `Long` one.
  Nanoseconds sleptInAll = 0;
  std::uint32_t shortWaits = 0;
  std::uint32_t waitSite = 0;  ///< Of its latest timed wait or sleep.
};
ThreadClock& ownClock();

/// The latest time that the running thread knows of.
Nanoseconds currentTime();
Nanoseconds timeSetBy(ThreadId thread);

KnownTime timeKnown(VectorClock past, ThreadId own);

/// For the test's own code, from a hook that has saved its call. Each reading is later than the one before,
/// and is progress in a loop, until the loop has shown that time changes nothing. It may be a switch point.
Nanoseconds readClock();
/// For the standard library, which only turns durations into deadlines and back. This reading stands
/// still, so that a loop around `wait_for` comes back to the same state.
Nanoseconds readClockForLibrary(std::uintptr_t pc = 0);
/// For Heddle's headers, which compare it with a deadline of the test's own. The time spent asleep counts.
Nanoseconds readClockForDeadline();
/// The latest reading that the thread knows of, against which it has set this deadline.
Nanoseconds originOfDeadline(Nanoseconds deadline);

void passTime(Nanoseconds duration);
void missDeadline(Nanoseconds deadline);
/// The library is about to ask the clock whether its wait has timed out. It will read `time` at the least.
void expectLibraryCheck(Nanoseconds time);

/// Remembers it for a report, in a run that is being told.
void noteDelay(Delay::Kind kind, Nanoseconds length);

}  // namespace heddle
