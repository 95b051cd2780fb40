#include "explorer/cli/commands.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "explorer/coordinator/check.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "explorer/coordinator/merge.hpp"
#include "explorer/coordinator/workers/test_binary.hpp"

namespace heddle {
namespace {

void listCommand(const Options& options, const Launcher& launcher) {
  Pool pool(binaryOf(options), launcher);
  say(stdout, fmt::format("{}\n", fmt::join(selectTests(listTests(pool, Stop()), options), "\n")));
}

void mergeCommand(const Options& options, const Output& output, Result& result) {
  std::vector<std::pair<std::string, ShardReport>> reports;
  for (const std::string& path : options.operands) {
    reports.emplace_back(path, parseShard(MappedFile(path).bytes(), path));
  }
  Result merged = mergeShards(reports);
  result.binary = std::move(merged.binary);
  result.tests = std::move(merged.tests);
  for (const TestResult& test : result.tests) output.print(test, result.binary);
}

/// True if the command has no verdict to report.
bool perform(const Options& options, const LauncherFactory& makeLauncher, Result& result) {
  const Output output(options);
  if (options.command < Command::kHelp) output.claimReports();
  if (options.command < Command::kMerge) result.binary = options.operands.front();
  result.arguments = options.programArguments.value_or(std::vector<std::string>());
  switch (options.command) {
    case Command::kRun: runCommand(options, makeLauncher(options.workers), output, result); return false;
    case Command::kReplay: replayCommand(options, makeLauncher(1), output, result); return false;
    case Command::kOrders:
      ordersCommand(options, makeLauncher(options.workers), output, result);
      return false;
    case Command::kMerge: mergeCommand(options, output, result); return false;
    case Command::kList: listCommand(options, makeLauncher(1)); break;
    case Command::kHelp: say(stdout, helpText()); break;
    case Command::kVersion: say(stdout, "explorer (Heddle) " HEDDLE_VERSION "\n"); break;
  }
  return true;
}

}  // namespace

TestBinary binaryOf(const Options& options) {
  requireTestBinary(options.operands.front());
  return {options.operands.front(), options.programArguments.value_or(std::vector<std::string>())};
}

std::vector<std::string> selectTests(std::vector<std::string> all, const Options& options) {
  if (all.empty()) throw CheckError(options.operands.front() + " has no tests");
  std::vector<std::string> sorted = all;
  std::ranges::sort(sorted);
  if (const auto repeated = std::ranges::adjacent_find(sorted); repeated != sorted.end()) {
    throw CheckError(fmt::format("two tests are named '{}'", *repeated));
  }
  if (options.testGlobs.empty()) return all;

  std::set<std::string> matched;
  for (const std::string& glob : options.testGlobs) {
    const auto matches = [&](const std::string& name) {
      return name == glob || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
    };
    if (std::ranges::none_of(all, matches)) {
      throw CheckError(fmt::format("no test matches '{}'. The tests are:\n{}", glob, fmt::join(all, "\n")));
    }
    std::ranges::copy_if(all, std::inserter(matched, matched.end()), matches);
  }
  std::erase_if(all, [&](const std::string& name) { return !matched.contains(name); });
  return all;
}

int explorerMain(int count, char** words, const LauncherFactory& makeLauncher) {
  prepareStandardStreams();
  catchStopSignals();
  Options options;
  options.explorer = words[0];
  Result result;
  try {
    // What follows this command is for the compiler.
    if (count > 1 && words[1] == std::string_view("doctor") &&
        words[count - 1] != std::string_view("--help")) {
      doctorCommand({words + 2, words + count}, makeLauncher(1));
      return Output::finishText();
    }
    parseOptions({words + 1, words + count}, options);
    result.requiresVerified = options.requiresVerified;
    if (perform(options, makeLauncher, result)) return Output::finishText();
  } catch (const Stopped&) {
    TestResult& unlisted = result.tests.emplace_back(TestResult{result.binary, Verdict::Incomplete});
    unlisted.tally.limits.insert("The run was stopped before the binary had listed its tests.");
    Output(options).print(unlisted, result.binary);
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  return Output(options).finish(result);
}

}  // namespace heddle
