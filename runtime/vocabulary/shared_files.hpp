#pragma once

namespace heddle {

/// A worker's caveat, at which `explorer` starts the search again with no other worker.
inline constexpr const char* kReadsOwnFile =
    "the test depends on a named file that it changes, so one worker searched it, and put back that file's "
    "contents but not its times or owner for each execution";

/// The failure of a worker that was to leave files alone, and has come to its first change of one.
inline constexpr const char* kWouldChangeFile = "the test changes a file while another worker runs";

}  // namespace heddle
