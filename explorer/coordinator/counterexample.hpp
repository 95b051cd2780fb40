// From a finding to a violation with its script and its story. Both functions throw `CheckError`.
#pragma once

#include "explorer/coordinator/search_state.hpp"
#include "explorer/coordinator/workers/pool.hpp"

namespace heddle {

/// Runs a script in a fresh process, under its own settings. Throws `Stopped` too.
reply::Replayed replay(Pool& pool, const Script& script, const Stop& stop,
                       const std::function<void()>& whileWaiting = {});

struct Confirmation {
  std::string test;
  double minimiseSeconds = 0;
  Stop proof;  ///< Ends the search for a shorter script.
  Stop last;   ///< Ends everything. The violation then has what there is by that time, and says so.
  /// Called once if the work takes more than a moment, with a violation that has only its place and a script.
  /// It may set the script's path.
  std::function<void(Violation& preliminary)> announce;
};

/// Shrinks the finding, and replays its script as a user would.
Violation confirm(Pool& pool, const Witness& witness, const Confirmation& confirmation);

}  // namespace heddle
