// What `explorer` becomes under mpirun.
#include "explorer/cli/commands.hpp"
#include "explorer/coordinator/mpi/cluster.hpp"

int main(int count, char** words) {
  return heddle::runOnCluster([&](const heddle::ClusterLauncher& makeLauncher) {
    return heddle::explorerMain(count, words, makeLauncher);
  });
}
