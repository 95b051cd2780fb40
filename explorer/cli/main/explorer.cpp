#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "explorer/cli/commands.hpp"
#include "explorer/coordinator/workers/process.hpp"

namespace {

/// Loading MPI would slow every run, so it is in a program of its own. Returns only if that can't be started.
int becomeClusterProgram(char** words) {
  const std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("explorer-mpi");
  execv(path.c_str(), words);
  std::fprintf(stderr,
               "error: can't start %s: %s\n  To run under mpirun, build Heddle with Open MPI installed.\n",
               path.c_str(), std::strerror(errno));
  return heddle::exitCode(heddle::Verdict::Error);
}

}  // namespace

int main(int count, char** words) {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (ranks != nullptr && std::atoi(ranks) > 1) return becomeClusterProgram(words);
  return heddle::explorerMain(count, words, heddle::localLauncher);
}
