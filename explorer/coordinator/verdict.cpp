#include "explorer/coordinator/verdict.hpp"

#include <fmt/core.h>

#include "explorer/protocol/names.hpp"

namespace heddle {
namespace {

void stateBound(const Settings& settings, Tally& tally) {
  if (settings.strategy != StrategyKind::Exhaustive) {
    const std::string runs =
        settings.simulate ? "--simulate timed" : fmt::format("--strategy {}", name(settings.strategy));
    const std::string seeds = settings.iterations == 1 ? fmt::format("seed {}", settings.seed)
                                                       : fmt::format("seeds {} to {}", settings.seed,
                                                                     settings.seed + settings.iterations - 1);
    tally.assumptions.insert(fmt::format("Only a sample was run: {} with {}.", runs, seeds));
  } else if (settings.preemptions) {
    tally.assumptions.insert(fmt::format("Only schedules with at most {} preemption{} were covered.",
                                         *settings.preemptions, *settings.preemptions == 1 ? "" : "s"));
  }
}

/// A goal that a bounded search missed may be met beyond the bound.
void judgeGoals(TestResult& test) {
  const bool coveredAll = test.tally.assumptions.empty();
  for (const auto& [key, goal] : test.tally.goals) {
    if (goal.met) continue;
    if (coveredAll) {
      test.violations.push_back({ViolationKind::Unreached, goal.expression, goal.where});
    } else {
      test.tally.assumptions.insert(
          fmt::format("HEDDLE_SOMETIMES({}) at {}:{} was true in none that was run.", goal.expression,
                      goal.where.file, goal.where.line));
    }
  }
}

}  // namespace

void judgePart(TestResult& test) {
  test.verdict = !test.error.empty()               ? Verdict::Error
                 : !test.violations.empty()        ? Verdict::Violation
                 : !test.tally.limits.empty()      ? Verdict::Incomplete
                 : !test.tally.assumptions.empty() ? Verdict::Bounded
                                                   : Verdict::Verified;
}

void judgeWhole(TestResult& test) {
  stateBound(test.settings, test.tally);
  const bool endedByViolation = !test.violations.empty() && !test.settings.keepGoing;
  if (test.error.empty() && test.tally.limits.empty() && !endedByViolation) {
    if (test.tally.executions > 0) {
      judgeGoals(test);
    } else if (test.violations.empty()) {
      test.error = test.tally.dropped > 0 ? "every execution was dropped by assume(), so nothing was checked"
                                          : "no execution ran to its end, so nothing was checked";
    }
  }
  judgePart(test);
}

}  // namespace heddle
