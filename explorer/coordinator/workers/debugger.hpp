#pragma once

#include "explorer/coordinator/workers/connection.hpp"

namespace heddle {

/// Replays the script under gdb, on this terminal, each time the user runs the program. Returns when gdb
/// ends. Throws `std::system_error` if gdb can't be started.
void replayInDebugger(const TestBinary& binary, Script script);

}  // namespace heddle
