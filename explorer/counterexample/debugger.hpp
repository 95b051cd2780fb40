#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Raises SIGTRAP as if from the frames of the fault, or if it has none, of `thread`. Before that it fills
/// `heddle_debug_threads`, from which the debugger's commands find the other threads.
void stopInDebugger(const Fault& fault, Thread& thread);

}  // namespace heddle
