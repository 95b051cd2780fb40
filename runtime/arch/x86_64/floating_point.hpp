#pragma once

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

/// The rounding and trapping modes of a suspended fiber. Boost.Context begins a context with MXCSR and the
/// x87 control word; the flags that only record past exceptions are left out.
inline std::uint64_t floatingPointModeOf(const void* context) {
  return wordAt(addressOf(context)) & 0x0000'ffff'0000'ffc0;
}

}  // namespace heddle
