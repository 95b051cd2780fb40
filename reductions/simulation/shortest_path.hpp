// Shrinks what the exhaustive search has found: fewest faults, then fewest steps.
#pragma once

#include "reductions/simulation/state_space.hpp"

namespace heddle::simulation {

struct ShortestPath {
  Path path;
  bool isMinimal = false;
};

/// Leaves out moves while it can, and then, while there is time, searches all cheaper paths.
ShortestPath shrinkPath(StateSpace& space, const Counterexample& found, bool keepsGoing, double seconds);

}  // namespace heddle::simulation
