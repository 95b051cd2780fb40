// Finds a thread that spins with no switch point, as on a plain flag, and gives it one. The other threads can
// then run, and show the race or the livelock.
#pragma once

#include <ucontext.h>

#include "runtime/machine/machine.hpp"

namespace heddle {

/// The plain accesses of a step are watched from this one on.
inline constexpr std::uint64_t kAccessesBeforeWatch = 100'000;

/// Call before each plain access once `machine.plainAccesses` has reached `machine.watchFrom`.
void watchLongStep(const MemoryAccess& access);

/// For a signal that came in the middle of a step. If the thread is in a loop that reads nothing, since the
/// compiler has moved the read out of it, the signal returns to a switch point.
void leaveEmptyLoop(ucontext_t& interrupted);

}  // namespace heddle
