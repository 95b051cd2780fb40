#include "explorer/reports/terminal/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle {
namespace {

/// More time, or more machines, can bring a search within reach only if it needs no more than this.
constexpr double kSecondsForOneJob = 7 * 24 * 3600;
constexpr double kSecondsForManyJobs = 100 * kSecondsForOneJob;
constexpr double kSecondsWorthSplitting = 600;

std::string saving(double share) {
  if (share < 0.01) return {};
  return fmt::format(" ({} {:.0f}% of the executions)", share > 0.99 ? "over" : "about",
                     std::min(99.0, 100 * share));
}

}  // namespace

std::vector<Advice> adviceFor(const TestResult& test) {
  const Settings& settings = test.settings;
  const Savings& savings = test.savings;
  std::vector<Advice> advice;
  const auto suggestIf = [&](bool helps, std::string_view option, std::string effect) {
    if (helps) advice.push_back({option, std::move(effect)});
  };
  if (settings.strategy != StrategyKind::Exhaustive) return advice;
  if (settings.simulate) {
    return {{"a smaller test", "fewer nodes, messages or faults"}, {"--simulate timed", "samples the runs"}};
  }
  suggestIf(true, "a smaller test", "most bugs show with two or three threads of one or two operations");
  suggestIf(settings.reduction != Reduction::Auto, "--reduction auto",
            "the same verdict from fewer executions");
  if (test.estimatedExecutions) {
    const double seconds =
        test.seconds * *test.estimatedExecutions / std::max(1.0, static_cast<double>(test.tally.executions));
    suggestIf(seconds < kSecondsForOneJob && !test.checkpointed, "--checkpoint FILE",
              "lets the same command go on from where it stopped");
    suggestIf(seconds > kSecondsWorthSplitting && seconds < kSecondsForManyJobs, "--shard I/N",
              "splits the search over N jobs");
  }
  // A read that is stale in one interleaving may be fresh in another of the same trace.
  const bool countsTraces =
      test.estimatedExecutions && !settings.preemptions && settings.reduction != Reduction::None;
  suggestIf(settings.model != Model::Sc &&
                (savings.bySequentialConsistency > 0 || (test.tally.metWeakReads && !countsTraces)),
            "--model sc",
            "leaves out stale reads, and the bugs that need them" + saving(savings.bySequentialConsistency));
  suggestIf(
      test.tally.metSpuriousEvents || savings.byNoSpuriousEvents > 0, "--spurious 0",
      "leaves out spurious wake-ups and compare-exchange failures" + saving(savings.byNoSpuriousEvents));
  suggestIf(!test.spentBudget, "--budget SECONDS",
            "covers the fewest preemptions first, and ends as bounded");
  return advice;
}

}  // namespace heddle
