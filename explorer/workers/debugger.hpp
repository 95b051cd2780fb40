#pragma once

#include "explorer/workers/connection.hpp"

namespace heddle {

/// Replays the script under gdb, on this terminal, each time the user runs the program. Returns when gdb
/// ends, with what a replay found if one got to its end. Throws `CheckError` if the script does not fit.
std::optional<reply::Replayed> replayInDebugger(const Program& program, const Script& script);

}  // namespace heddle
