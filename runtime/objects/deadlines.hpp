// How long a thread will wait, and the waits that outlast `--patience`.
#pragma once

#include <ctime>

#include "runtime/machine/fiber.hpp"
#include "runtime/objects/clock.hpp"

namespace heddle {

/// How long a thread will wait for something.
struct Patience {
  enum Kind : std::uint8_t {
    Forever,
    Never,
    Until,    ///< It may time out at any moment.
    Long,     ///< It times out only when nothing else can run.
    Invalid,  ///< The call fails with EINVAL.
  } kind = Forever;
  /// The library has converted the deadline from another clock, and will ask that one after a time-out.
  bool converted = false;
  bool relative = false;
  Nanoseconds deadline = 0;
  Nanoseconds duration = 0;

  /// Call one of these once for each wait. A wait of a decade or more has no deadline.
  static Patience until(const timespec* deadline, clockid_t clock = CLOCK_REALTIME);
  static Patience lasting(Nanoseconds duration);
};

/// Checks the access.
timespec readTimespec(const timespec* time);
Nanoseconds toNanoseconds(const timespec& time);
constexpr bool isNormalised(const timespec& time) {
  return time.tv_nsec >= 0 && time.tv_nsec < kNanosecondsPerSecond;
}
constexpr bool isDuration(const timespec& time) { return time.tv_sec >= 0 && isNormalised(time); }
constexpr bool canTimeWaits(clockid_t clock) { return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC; }

/// Call when a wait that is shorter than the patience has timed out.
void countShortWait(Nanoseconds duration);
/// Whether a short wait is to be taken for a long one, since with those before it it outlasts the patience.
bool addsUpToPatience(Nanoseconds duration);
/// Call at the exit. A `Long` wait that should have ended by now bounds the verdict.
void noteOverdueWaits();

/// Lets the time of a wait pass, and returns ETIMEDOUT.
int timeOut(const Patience& patience);
/// A switch point, after which the time has passed.
void sleepThrough(const Patience& patience);

/// Performs a blocking operation for a `Long` wait. It writes nothing if the host lets the deadline pass.
Performed performPatiently(const Operation& operation, const Patience& patience);
/// Waits until nothing else can run, for an idle loop that is about to skip time.
void awaitStandstill();
/// What is left of the thread's `Long` wait; 0 if it is in none. When nothing else can run, the host is to
/// `expire` the thread that has the least.
Nanoseconds remainingWait(const Thread& thread);

}  // namespace heddle
