#pragma once

#include "explorer/coordinator/workers/connection.hpp"

namespace heddle {

/// Slots on all ranks, given how many each rank has.
using ClusterLauncher = std::function<Launcher(std::optional<unsigned> slotsPerRank)>;

/// The whole life of one of mpirun's processes. Rank 0 returns `coordinate`'s exit status; the other ranks
/// run workers for it, and return 0.
int runOnCluster(const std::function<int(const ClusterLauncher& makeLauncher)>& coordinate);

}  // namespace heddle
