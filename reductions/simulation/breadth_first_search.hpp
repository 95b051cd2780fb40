// A depth-first search that follows an endless run never comes back to the short ones, where most bugs are.
#pragma once

#include "reductions/simulation/state_space.hpp"

namespace heddle::simulation {

/// Adds the violations of the shortest runs to `progress`, breadth first and with a fixed effort.
/// Returns the number of steps up to which every run was checked.
std::size_t searchShortRuns(StateSpace& space, std::size_t maxSteps, bool keepsGoing, const Slice& slice,
                            Progress& progress);

}  // namespace heddle::simulation
