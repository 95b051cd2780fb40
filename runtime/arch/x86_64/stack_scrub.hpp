#pragma once

#include <cstdint>

namespace heddle {

/// Zeroes the stack from its pointer down to at least `lowest`. The caller must call other functions too, so
/// that it keeps nothing in the red zone.
[[gnu::always_inline]] inline void zeroStackDownTo(std::uintptr_t lowest) {
  std::uintptr_t at = 0;
  asm volatile(
      "mov %%rsp, %0\n pxor %%xmm0, %%xmm0\n"
      "1: sub $64, %0\n"
      "movups %%xmm0, (%0)\n movups %%xmm0, 16(%0)\n movups %%xmm0, 32(%0)\n movups %%xmm0, 48(%0)\n"
      "cmp %1, %0\n ja 1b"
      : "=&r"(at)
      : "r"(lowest)
      : "xmm0", "cc", "memory");
}

}  // namespace heddle
