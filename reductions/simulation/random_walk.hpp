// One random path through the states of an exhaustive simulation.
#pragma once

#include "reductions/simulation/state_space.hpp"

namespace heddle::simulation {

/// The seed decides how often it places a fault, and whether it takes the steps that are due uniformly or by
/// priorities, which hold one message back while many others pass (after POS: Yuan, Yang and Gu, CAV 2018).
void walkAtRandom(StateSpace& space, std::uint64_t seed, std::size_t maxSteps, Findings& findings);

}  // namespace heddle::simulation
