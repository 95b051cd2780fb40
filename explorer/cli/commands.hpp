// Each command adds to `result` and prints as it goes. An error that concerns no one test is thrown.
#pragma once

#include "explorer/cli/options.hpp"
#include "explorer/cli/output.hpp"
#include "explorer/coordinator/workers/pool.hpp"

namespace heddle {

void runCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result);
void ordersCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result);
void replayCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result);
/// `words` are the language, if it is C, and the compiler's flags. Throws `CheckError` if anything is amiss.
void doctorCommand(const std::vector<std::string>& words, const Launcher& launcher);

/// Those of the binary's tests that `--test` selects. Throws `CheckError` if there are none.
std::vector<std::string> selectTests(std::vector<std::string> all, const Options& options);
/// The binary, which is checked, with its arguments.
TestBinary binaryOf(const Options& options);

/// Where a search runs, given `--workers`.
using LauncherFactory = std::function<Launcher(std::optional<unsigned> workers)>;
/// The whole of `explorer`. Returns its exit status.
int explorerMain(int count, char** words, const LauncherFactory& makeLauncher);

}  // namespace heddle
