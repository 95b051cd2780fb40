// How a test program becomes a worker of `explorer`. The host defines the functions, for a program that runs
// natively until it reaches the test.
#pragma once

#include <optional>
#include <string>

namespace heddle {

/// Names the worker's socket, in the environment of a program that `explorer` has started.
inline constexpr const char* kWorkerVariable = "HEDDLE_WORKER_SOCKET";
/// Names the socket of a fork server, which makes the real worker. If it names the worker's own socket, the
/// program is to be that server.
inline constexpr const char* kForkServerVariable = "HEDDLE_FORK_SERVER";

/// Called in place of the program's start-up.
[[noreturn]] void hostMain();
bool isStartedByExplorer();

/// The name of the test that `explorer` wants, which is empty for a listing; nothing if it did not start us.
std::optional<std::string> awaitAssignment();

/// In a forked worker: takes `socket` in place of any that the parent had.
void connectTo(int socket);

/// False during a request that may be running beside the first of another worker.
bool mayChangeFiles();

/// Tells `explorer`, or the user, why the test can't be checked, and ends the process.
[[noreturn]] void reportFailure(const std::string& message);

/// Answers requests until the socket closes.
[[noreturn]] void serveConnected();

}  // namespace heddle
