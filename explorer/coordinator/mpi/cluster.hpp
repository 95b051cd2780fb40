#pragma once

#include "explorer/coordinator/connection.hpp"

namespace heddle {

/// Seats on all ranks, given how many each rank has.
using ClusterSite = std::function<Site(std::optional<unsigned> seatsPerRank)>;

/// The whole life of one of mpirun's processes. Rank 0 returns `coordinate`'s exit status; the other ranks
/// run workers for it, and return 0.
int runOnCluster(const std::function<int(const ClusterSite& makeSite)>& coordinate);

}  // namespace heddle
