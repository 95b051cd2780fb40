// Each command adds to `result` and prints as it goes. An error that concerns no one test is thrown.
#pragma once

#include "explorer/cli/options.hpp"
#include "explorer/cli/output.hpp"
#include "explorer/coordinator/pool.hpp"

namespace heddle {

void runCommand(const Options& options, const Site& site, const Output& output, Result& result);
void replayCommand(const Options& options, const Site& site, const Output& output, Result& result);

/// The binary's tests that `--test` selects. Throws `CheckError` if there are none, or `Stopped`.
std::vector<std::string> selectTests(Pool& pool, const Options& options, const Stop& stop);
/// The binary, which is checked, with its arguments.
Program programOf(const Options& options);

/// Where a search runs, given `--workers`.
using SiteMaker = std::function<Site(std::optional<unsigned> workers)>;
/// The whole of `explorer`. Returns its exit status.
int explorerMain(int count, char** words, const SiteMaker& makeSite);

}  // namespace heddle
