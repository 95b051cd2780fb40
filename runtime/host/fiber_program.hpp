// The `Program` whose threads are the machine's fibers.
#pragma once

#include "runtime/vocabulary/program.hpp"

namespace heddle {

Program& fiberProgram();

/// See the members of `Program` with these names.
bool pollsToWait(const ThreadView& thread);
bool hasLockCycle();
Fault describeStandstill(const std::function<bool(const ThreadView&)>& spins);

}  // namespace heddle
