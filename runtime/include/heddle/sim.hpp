// Distributed protocols on a simulated network, with disks, timers and crashes. See docs/simulation.md.
#pragma once

#include <heddle/heddle.hpp>
#include <heddle/sim/cluster.hpp>
#include <heddle/sim/history.hpp>

namespace heddle::sim {

using namespace std::chrono_literals;

}  // namespace heddle::sim
