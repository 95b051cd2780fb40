#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "explorer/cli/commands.hpp"
#include "explorer/coordinator/counterexample.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/verdict.hpp"
#include "explorer/coordinator/workers/debugger.hpp"
#include "explorer/script/repeat_statement.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> scriptsIn(const std::string& operand) {
  if (!fs::is_directory(operand)) return {operand};
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(operand)) {
    if (entry.path().extension() == ".script" && !entry.is_directory()) paths.push_back(entry.path());
  }
  if (paths.empty()) throw CheckError(fmt::format("{} holds no *.script file", operand));
  std::ranges::sort(paths);
  return paths;
}

/// This build may shorten a spin whose attempts are steps of the script.
Script withItsOwnSteps(Script script) {
  if (script.settings.scriptFormat > 1 && !hasRepeats(script.statements))
    script.settings.disabled |= bitOf(Pruning::BoundedSpins);
  return script;
}

struct Replayer {
  const Options& options;
  const Launcher& launcher;
  std::string binary;
  Stop stop;

  [[nodiscard]] Script load(const std::string& path) const {
    Script script = loadScript(path);
    script.settings = overridden(script.settings, options);
    script.programArguments = options.programArguments.value_or(script.programArguments);
    return script;
  }

  [[nodiscard]] reply::Replayed run(const Script& script) const {
    try {
      Pool pool({binary, script.programArguments}, launcher);
      return replay(pool, withItsOwnSteps(script), stop);
    } catch (const Stopped&) {
      reply::Replayed unfinished;
      unfinished.tally.limits.insert(stop.reason());
      return unfinished;
    }
  }

  void fill(TestResult& test, const std::string& path) const {
    const Script script = load(path);
    test.name = script.test;
    test.settings = script.settings;
    reply::Replayed replayed = run(script);
    test.tally = std::move(replayed.tally);
    test.violations = std::move(replayed.violations);
    for (Violation& violation : test.violations) violation.scriptPath = path;
    if (test.tally.dropped > 0 && test.violations.empty()) {
      throw CheckError("assume() dropped this execution, so nothing was checked");
    }
    test.tally.assumptions.insert(fmt::format("Only the schedule in {} was run.", path));
  }

  [[nodiscard]] TestResult check(const std::string& path) const {
    const double started = now();
    TestResult test{path};
    test.workers = 1;
    try {
      fill(test, path);
    } catch (const CheckError& error) {
      const bool unfit = error.scriptLine() > 0;
      const std::string message = fmt::format(
          "{}: {}{}", path, unfit ? fmt::format("line {}: ", error.scriptLine()) : "", error.what());
      if (unfit && options.allowUnfit) {
        test.tally.assumptions.insert(message + ". That schedule is no longer possible, so nothing was run.");
      } else {
        test.error = message;
      }
    } catch (const std::runtime_error& error) {
      test.error = error.what();
    }
    test.seconds = now() - started;
    judgePart(test);
    return test;
  }
};

}  // namespace

void replayCommand(const Options& options, const Launcher& launcher, const Output& output, Result& result) {
  const Replayer replayer{options, launcher, binaryOf(options).path, Stop(options.timeLimit)};
  std::vector<std::string> paths;
  for (std::size_t index = 1; index < options.operands.size(); ++index) {
    std::ranges::move(scriptsIn(options.operands[index]), std::back_inserter(paths));
  }
  if (options.gdb && paths.size() > 1) throw CheckError("--gdb replays one script at a time");
  output.claimLogs();
  for (const std::string& path : paths) {
    TestResult& test = result.tests.emplace_back(replayer.check(path));
    // Reports tell tests apart by name, and several scripts may belong to one.
    if (paths.size() > 1 && test.name != path) test.name += fmt::format(" ({})", path);
    output.print(test, result.binary);
  }
  // The verdict is that of the run above, whatever the user does in gdb.
  if (options.gdb && result.tests.front().verdict != Verdict::Error) {
    const Script script = withItsOwnSteps(replayer.load(paths.front()));
    replayInDebugger({replayer.binary, script.programArguments}, script);
  }
}

}  // namespace heddle
