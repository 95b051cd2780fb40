// Runs a script, and then the default schedule.
#pragma once

#include "explorer/simulation/runner.hpp"

namespace heddle::simulation {

reply::Replayed replayScript(Runner& runner, const Assignment& assignment, const request::Replay& request);

}  // namespace heddle::simulation
