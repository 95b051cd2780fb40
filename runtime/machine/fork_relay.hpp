// Workers that are copies of one process, the fork server.
//
// `explorer` starts the binary for each worker, as always. That process is only a relay: it hands its socket
// to the server, which forks the real worker into the relay's process group. So signals and kills reach the
// worker. heddle::explore uses this to copy its caller, and `explorer` to give all workers the same addresses
// where the system will not stop randomising them.
#pragma once

#include <sys/types.h>

#include <optional>

namespace heddle {

/// As `fork`, but the child dies with the calling thread.
pid_t forkBound();

/// Returns in each worker, with its socket; and in the server with nothing, once all relays have gone.
std::optional<int> forkWorkers(int server);

/// Acts on `kForkServerVariable`. Returns only in a process that is to go on with the program.
void relayOrServeForks();

}  // namespace heddle
