// Virtual time. Each thread has its own, which takes the maximum along happens-before.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

using Nanoseconds = std::int64_t;

struct ClockChange {
  Nanoseconds time;
  EventId epoch;
  std::uint32_t previous;
};
extern Pool<ClockChange> clockChanges;

/// For the test's own code, from a hook that has saved its call. Each reading is later than the one before,
/// and is progress in a loop, until the loop has shown that time changes nothing.
Nanoseconds readClock();
/// For the standard library, which only turns durations into deadlines and back. This reading stands
/// still, so that a loop around `wait_for` comes back to the same state.
Nanoseconds readClockForLibrary();

void passTime(Nanoseconds duration);
void reachDeadline(Nanoseconds deadline);
/// Makes the library's next reading `deadline`, or the end of a sleep of `duration`.
void echoDeadline(Nanoseconds deadline);
void echoSleep(Nanoseconds duration);

}  // namespace heddle
