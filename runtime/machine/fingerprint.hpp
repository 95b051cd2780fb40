// Hashes all that decides how the test can go on, and as little else as it can.
#pragma once

#include "runtime/machine/machine.hpp"
#include "runtime/vocabulary/fingerprint.hpp"

namespace heddle {

/// No thread may be running, and the first checkpoint must have been taken.
Fingerprint fingerprintOfProgram();
Locals localsOf(const Thread& thread);
std::uint64_t shortHashOf(Range range);
/// See `Program::stateOutsideFingerprint`.
const char* stateOutsideFingerprint();

}  // namespace heddle
