// Timed runs: one for each seed.
#pragma once

#include "explorer/simulation/runner.hpp"

namespace heddle::simulation {

reply::Progress exploreSeeds(Runner& runner, const Assignment& assignment, const request::Explore& request);
/// Changes the run's draws for as long as that gives the same violation with fewer faults or steps.
reply::Shrunk shrinkSeed(Runner& runner, const Assignment& assignment, const request::Minimise& request);

}  // namespace heddle::simulation
