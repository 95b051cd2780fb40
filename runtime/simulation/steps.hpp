// The steps that are due, and the loop in which the test's body waits while the host chooses steps.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// Of the default step; null if that is the body's.
const Task* nextTask(const World& world);
/// The starts, deliveries, timers and action that an exhaustive run can take now.
std::vector<Step> dueSteps(const World& world);
std::string describeUnrest(const World& world);

/// Suspends the test. The caller is outside it.
void waitForHost(Wait reason);
void runSteps(World& world, Duration until);
/// Hands the trace observers all that has happened since they last ran.
void notifyObservers(World& world);

}  // namespace heddle::simulation
