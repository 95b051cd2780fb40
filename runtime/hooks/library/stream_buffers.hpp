// libstdc++.so moves a stream buffer's positions with no hook. These note the accesses.
#pragma once

#include <cstdint>

namespace heddle {

/// For a call that is sure to move them, or to allow that.
void notePositions(std::uintptr_t pc, const void* buffer);
/// For one that moves characters, and may go through the test's own virtual functions to do so.
void noteBufferUse(std::uintptr_t pc, const void* buffer);

}  // namespace heddle
