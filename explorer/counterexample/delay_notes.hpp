// Tells the reader that a violation needs time to pass, and which option rules that out.
#pragma once

#include "explorer/protocol/result.hpp"
#include "runtime/vocabulary/program.hpp"

namespace heddle {

/// Adds a note for each line at which the present run has had a time-out, a stall or a long poll.
void addDelayNotes(const Program& program, SourceNames& names, Violation& violation);

}  // namespace heddle
