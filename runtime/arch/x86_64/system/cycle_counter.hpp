// `rdtsc` and `rdtscp`, which count the nanoseconds of the virtual clock.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace heddle {

/// Carries out the instruction at a trap, which has replaced its first byte. False if it is neither of these.
bool readCycleCounter(std::uint8_t firstByte, ucontext_t& interrupted);

}  // namespace heddle
