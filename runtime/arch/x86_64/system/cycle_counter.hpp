// `rdtsc` and `rdtscp`, which count the nanoseconds of the virtual clock.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace heddle {

inline std::int64_t realCycleCount() { return static_cast<std::int64_t>(__builtin_ia32_rdtsc()); }

/// Carries out the instruction at a trap, which has replaced its first byte. False if it is neither of these.
bool readCycleCounter(std::uint8_t firstByte, ucontext_t& interrupted);

}  // namespace heddle
