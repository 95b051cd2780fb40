// From a finding to a violation that is known to replay. Both functions throw `CheckError`.
#pragma once

#include "explorer/coordinator/pool.hpp"
#include "explorer/coordinator/search_state.hpp"

namespace heddle {

/// Runs a script in a fresh process, under its own settings.
reply::Replayed replay(Pool& pool, const Script& script, const Stop* stop);

/// Shrinks the finding, spending at most `seconds` on the proof, and replays its script as a user would.
Violation confirm(Pool& pool, const Assignment& assignment, const Suspect& suspect, double seconds);

}  // namespace heddle
