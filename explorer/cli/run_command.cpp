#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "explorer/cli/commands.hpp"
#include "explorer/cli/progress_line.hpp"
#include "explorer/cli/script_folder.hpp"
#include "explorer/coordinator/check.hpp"
#include "explorer/coordinator/checkpoint_file.hpp"
#include "explorer/coordinator/verdict.hpp"
#include "explorer/coordinator/workers/test_binary.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/printable.hpp"

namespace heddle {
namespace {

/// Under a time limit each test first gets this long, so that the small ones are done before the large share
/// the rest.
constexpr double kFirstRoundSeconds = 1;
constexpr double kShortestShare = 0.05;

Identity identify(const Options& options, const TestBinary& binary, std::vector<std::string> tests) {
  const bool outlivesTheRun = options.shard || !options.checkpointFile.empty();
  Identity identity{outlivesTheRun ? buildChecksum(binary) : 0,
                    binary.arguments,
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

class Run {
 public:
  Run(const Options& options, const Launcher& launcher, const Output& output, Result& result)
      : options_(options), output_(output), result_(result), pool_(binaryOf(options), launcher) {}

  void perform() {
    if (checkpoint_.resumed()) {
      say(stderr, fmt::format("Resuming from {}.\n", printable(options_.checkpointFile)));
    } else {
      output_.claimLogs();
    }
    checkAll();
    noteIdleOptions(options_.settings, result_.tests);
    if (checkpoint_.close()) {
      say(stderr, fmt::format("The same command resumes from {}.\n", printable(options_.checkpointFile)));
    }
    if (options_.shard) result_.shard = formatShard(shardReport_);
    result_.error = scripts_.error();
  }

 private:
  struct Waiting {
    Waiting(std::size_t position, Pool& pool, CheckOptions options, TestState& state)
        : index(position), check(pool, std::move(options), state) {}

    std::size_t index;
    Check check;
  };

  // The tests take turns. Each gets an equal share of the time that is left, and what it does not use goes to
  // the others.
  void checkAll() {
    const std::vector<std::string>& names = identity_.tests;
    std::list<Waiting> waiting;
    for (std::size_t index = 0; index < names.size(); ++index) {
      waiting.emplace_back(index, pool_, optionsFor(names[index]), checkpoint_.search(names[index]));
      result_.tests.push_back({.name = names[index], .error = "the run ended before this test did"});
    }
    shardReport_.tests.resize(names.size());
    for (bool first = options_.timeLimit && names.size() > 1; !waiting.empty(); first = false) {
      auto left = static_cast<double>(waiting.size());
      waiting.remove_if([&](Waiting& test) {
        const double share = std::max(kShortestShare, stop_.secondsLeft() / left--);
        takeTurn(test, first ? std::min(share, kFirstRoundSeconds) : share);
        return test.check.done() && (conclude(test), true);
      });
    }
  }

  CheckOptions optionsFor(const std::string& name) {
    const auto announce = [this, name](Violation& preliminary) {
      Violation saved = preliminary;
      scripts_.save(name, saved);
      preliminary.scriptPath = saved.scriptPath;
      if (progress_) progress_->clear();
      say(stderr, printable(fmt::format("{}: {} at {}; a first script is in {}", name, headline(saved),
                                        place(saved.where), saved.scriptPath)) +
                      '\n');
    };
    return {{name, options_.settings},
            {.enabled = options_.auxiliarySearches,
             .budget = options_.budget,
             .facts = options_.facts,
             .shard = options_.shard.value_or(Shard()),
             .acceptsFallback = !options_.requiresVerified},
            options_.minimiseSeconds,
            stop_,
            announce};
  }

  void takeTurn(Waiting& test, double seconds) {
    progress_.emplace(identity_.tests[test.index]);
    test.check.run(seconds, [&](const TestState& state, std::optional<double> estimate) {
      progress_->update(state, estimate);
      checkpoint_.saveIfDue();
    });
    progress_.reset();
  }

  void conclude(const Waiting& waiting) {
    TestResult& test = result_.tests[waiting.index] = waiting.check.result();
    test.checkpointed = !options_.checkpointFile.empty();
    for (Violation& violation : test.violations) scripts_.save(test.name, violation);
    if (options_.shard) {
      const SearchState& state = checkpoint_.search(test.name).main;
      shardReport_.tests[waiting.index] = {test, state.facts,
                                           state.begun ? std::optional(state.division) : std::nullopt};
      judgeShard(test, options_.shard->index, options_.shard->count);
    } else {
      judgeWhole(test);
    }
    output_.print(test, result_.binary);
  }

  const Options& options_;
  const Output& output_;
  Result& result_;
  const Stop stop_{options_.timeLimit};
  Pool pool_;
  const std::vector<std::string> allTests_ = listTests(pool_, stop_, options_.settings);
  const Identity identity_ = identify(options_, pool_.binary(), selectTests(allTests_, options_));
  ShardReport shardReport_{identity_, options_.shard.value_or(Shard()).index, result_.binary};
  CheckpointFile checkpoint_{options_.checkpointFile, {identity_, shardReport_.shard}};
  ScriptFolder scripts_{options_, allTests_};
  std::optional<ProgressLine> progress_;
};

}  // namespace

void runCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result) {
  Run(options, launcher, output, result).perform();
}

}  // namespace heddle
