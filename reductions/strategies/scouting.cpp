#include "reductions/strategies/scouting.hpp"

#include "reductions/strategies/strategy.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kScoutingSamples = 64;
constexpr EventId kScoutedEvents = 4096;
constexpr double kScoutingSeconds = 0.25;

std::optional<Finding> sampleBeginnings(Execution& execution, const Results& results) {
  const std::unique_ptr<Strategy> sampler = makeMixedSampler(execution);
  const Deadline deadline(kScoutingSeconds);
  for (std::uint64_t seed = 0; seed < kScoutingSamples && !deadline.passed(); ++seed) {
    Results trial = results.trial(false);
    trial.giveUpAt(kScoutedEvents);
    sampler->explore({.firstSeed = seed, .seeds = 1}, trial);
    if (!trial.progress.findings.empty()) return trial.progress.findings.front();
  }
  return std::nullopt;
}

// A run of the search's own also has its use of the clock checked.
void runAgain(Execution& execution, const Plan& plan, Results& results) {
  execution.restart();
  for (const Decision& decision : plan) {
    execution.run(decision);
    if (results.takeFaults()) return results.countStopped();
  }
  if (execution.view().faults.empty()) results.finish();
}

}  // namespace

void scout(Execution& execution, Results& results) {
  execution.restart();
  execution.settleGoals(false);
  execution.runAside([&] {
    const std::optional<Finding> finding = sampleBeginnings(execution, results);
    if (!finding) return;
    // After a crash this process is not to be trusted.
    if (finding->kind != ViolationKind::Crash) return runAgain(execution, finding->plan, results);
    results.progress.findings.push_back(*finding);
    results.countStopped();
  });
}

}  // namespace heddle
