// One test, from the probe to confirmed violations.
#pragma once

#include <functional>

#include "explorer/coordinator/pool.hpp"
#include "explorer/coordinator/search_state.hpp"

namespace heddle {

struct Check {
  Assignment assignment;
  Shard shard;
  double minimiseSeconds = 0;
  Stop stop;
  /// Called several times a second, with a state that can be saved and the estimated executions in all.
  std::function<void(const SearchState& state, std::optional<double> estimate)> observe;
};

/// Goes on from `state`, and leaves it where the search ended. The result has no verdict yet.
TestResult runCheck(Pool& pool, const Check& check, SearchState& state);

/// The names of the binary's tests. Throws `CheckError` or `Stopped`.
std::vector<std::string> listTests(Pool& pool, const Stop& stop);

}  // namespace heddle
