#pragma once

namespace heddle {

/// A worker's caveat, at which `explorer` starts the search again with no other worker.
inline constexpr const char* kReadsOwnFile =
    "the test reads a named file that it writes, so one worker searched it, and each execution found that "
    "file as the last one left it: tmpfile gives a fresh one";

}  // namespace heddle
