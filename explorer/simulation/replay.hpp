// Runs a script, and then the default schedule.
#pragma once

#include "explorer/worker/started_test.hpp"
#include "explorer/worker/symboliser.hpp"
#include "runtime/host/simulation.hpp"

namespace heddle::simulation {

reply::Replayed replayScript(SimulationHost& host, Symboliser& symboliser, const Assignment& assignment,
                             const request::Replay& request);

}  // namespace heddle::simulation
