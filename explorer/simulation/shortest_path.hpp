// Shrinks what the exhaustive search has found: fewest faults, then fewest steps.
#pragma once

#include "explorer/simulation/state_space.hpp"

namespace heddle::simulation {

/// Leaves out moves while it can, and then, while there is time, searches all cheaper paths.
reply::Shrunk shrinkPath(Runner& runner, StateSpace& space, const Assignment& assignment,
                         const request::Minimise& request);

}  // namespace heddle::simulation
