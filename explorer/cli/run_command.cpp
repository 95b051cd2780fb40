#include <fmt/core.h>

#include <algorithm>

#include "explorer/cli/commands.hpp"
#include "explorer/cli/progress_line.hpp"
#include "explorer/cli/script_folder.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/coordinator/check.hpp"
#include "explorer/coordinator/checkpoint_file.hpp"
#include "explorer/coordinator/program.hpp"
#include "explorer/coordinator/verdict.hpp"

namespace heddle {
namespace {

Identity identify(const Options& options, const Program& program, std::vector<std::string> tests) {
  const bool outlivesTheRun = options.shard || !options.checkpointFile.empty();
  Identity identity{outlivesTheRun ? buildChecksum(program) : 0,
                    program.arguments,
                    std::move(tests),
                    options.settings,
                    options.facts,
                    options.shard.value_or(Shard()).count};
  // These may differ between the parts of one search.
  identity.settings.graphsFile.clear();
  identity.settings.traceFile.clear();
  identity.settings.stepSeconds = Settings().stepSeconds;
  return identity;
}

TestResult checkTest(Pool& pool, const Options& options, const Stop& stop, CheckpointFile& checkpoint,
                     const std::string& name) {
  ProgressLine progress(name);
  const auto observe = [&](const SearchState& state, std::optional<double> estimate) {
    progress.update(state, estimate);
    checkpoint.saveIfDue();
  };
  const Check check{
      {name, options.settings}, options.shard.value_or(Shard()), options.minimiseSeconds, stop, observe};
  return runCheck(pool, check, checkpoint.search(name));
}

ShardTest judgeShard(TestResult& test, const SearchState& state, Shard shard) {
  ShardTest part{test, state.facts, state.begun ? std::optional(state.division) : std::nullopt};
  test.tally.assumptions.insert(
      fmt::format("This is shard {} of {}; 'explorer merge' gives the verdict from all their --json reports.",
                  shard.index, shard.count));
  judgePart(test);
  return part;
}

/// These are no errors, since each may suit only some of a binary's tests.
void noteIdleOptions(const Settings& given, const std::vector<TestResult>& tests) {
  const auto noteUnless = [&](bool isGiven, auto uses, std::string_view text) {
    const auto mayUse = [&](const TestResult& test) {
      return test.verdict == Verdict::Error || test.verdict == Verdict::Incomplete || uses(test.settings);
    };
    if (isGiven && std::ranges::none_of(tests, mayUse)) say(stderr, fmt::format("note: {}\n", text));
  };
  noteUnless(
      !given.traceFile.empty(), [](const Settings& used) { return used.simulate == SimulationMode::Timed; },
      "--trace wrote nothing, because no test ran as a timed simulation; see --simulate");
  noteUnless(
      given.seedGiven || given.iterationsGiven,
      [](const Settings& used) { return used.strategy != StrategyKind::Exhaustive; },
      "--seed and --iterations had no effect, because no test was sampled; see --strategy and --simulate");
}

}  // namespace

void runCommand(const Options& options, const Site& site, const Output& output, Result& result) {
  const Stop stop(options.timeLimit);
  Pool pool(programOf(options), site);
  const Identity identity = identify(options, pool.program(), selectTests(pool, options, stop));
  ShardReport shardReport{identity, options.shard.value_or(Shard()).index, result.binary};
  CheckpointFile checkpoint(options.checkpointFile, {identity, shardReport.shard});
  if (checkpoint.resumed()) {
    say(stderr, fmt::format("Resuming from {}.\n", printable(options.checkpointFile)));
  } else {
    output.claimLogs();
  }

  ScriptFolder scripts(options);
  for (const std::string& name : identity.tests) {
    TestResult& test = result.tests.emplace_back(checkTest(pool, options, stop, checkpoint, name));
    scripts.save(test);
    if (options.shard) {
      shardReport.tests.push_back(judgeShard(test, checkpoint.search(name), *options.shard));
    } else {
      judgeWhole(test);
    }
    output.print(test, result.binary);
  }
  noteIdleOptions(options.settings, result.tests);
  if (checkpoint.close()) {
    say(stderr, fmt::format("The same command resumes from {}.\n", printable(options.checkpointFile)));
  }
  if (options.shard) result.shard = formatShard(shardReport);
}

}  // namespace heddle
