// The loop in which the test's body waits while the host chooses steps.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// Suspends the test. The caller is outside it.
void waitForHost(Wait reason);
void runSteps(World& world, Duration until);
/// Hands the trace observers all that has happened since they last ran.
void notifyObservers(World& world);

}  // namespace heddle::simulation
