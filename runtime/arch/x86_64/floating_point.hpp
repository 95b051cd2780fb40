// A fiber's floating-point environment. Boost.Context begins a context with MXCSR and the x87 control word.
#pragma once

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

/// MXCSR, and above it the x87 control word.
using FloatingPointState = std::uint64_t;

/// Which exceptions have occurred. MXCSR and the x87 status word have the same bits for them.
inline constexpr FloatingPointState kFloatingPointFlags = 0x3f;
inline constexpr FloatingPointState kFloatingPointModes = 0x0000'ffff'0000'ffc0;

inline Word& floatingPointStateOf(void* context) { return *static_cast<Word*>(context); }

inline FloatingPointState currentFloatingPointState() {
  std::uint16_t control = 0;
  asm volatile("fnstcw %0" : "=m"(control));
  return FloatingPointState{control} << 32 | __builtin_ia32_stmxcsr();
}

/// No context holds the x87's. `fetestexcept` gives those of both units, so they can move to MXCSR.
inline FloatingPointState takeX87Flags() {
  std::uint16_t status = 0;
  asm volatile("fnstsw %0; fnclex" : "=a"(status));
  return status & kFloatingPointFlags;
}

}  // namespace heddle
