// What `explorer` becomes under mpirun.
#include "explorer/cli/commands.hpp"
#include "explorer/coordinator/mpi/cluster.hpp"

int main(int count, char** words) {
  return heddle::runOnCluster(
      [&](const heddle::ClusterSite& makeSite) { return heddle::explorerMain(count, words, makeSite); });
}
