#include "explorer/coordinator/verdict.hpp"

#include <fmt/format.h>

#include "explorer/protocol/counted.hpp"
#include "explorer/protocol/names.hpp"

namespace heddle {
namespace {

std::string atMost(std::uint32_t preemptions) { return "at most " + counted(preemptions, "preemption"); }

bool ranAnything(const TestResult& test) {
  return test.tally.executions > 0 ||
         (test.spentBudget && (test.samples > 0 || test.stateSearchEndedRun || test.coveredPreemptions));
}

void stateBudget(TestResult& test) {
  const std::string spent = fmt::format("--budget {} ran out", *test.spentBudget);
  if (!ranAnything(test)) {
    test.tally.limits.insert(spent + " before any execution had ended.");
    return;
  }
  const bool sampled = test.settings.strategy != StrategyKind::Exhaustive;
  const std::uint64_t samples = sampled ? test.tally.executions : test.samples;
  std::vector<std::string> covered;
  if (test.coveredPreemptions) covered.push_back("every schedule with " + atMost(*test.coveredPreemptions));
  if (samples > 0) covered.push_back(counted(samples, "sampled schedule"));
  if (!sampled) covered.push_back(counted(test.tally.executions, "execution") + " of the exhaustive search");
  // Not its states: they count again after each new start, and are analysed for races only now and then.
  if (test.stateSearchEndedRun) covered.emplace_back("a part of the state search");
  test.tally.assumptions.insert(fmt::format("{}. It covered {}.", spent, fmt::join(covered, "; ")));
}

void stateBound(const Settings& settings, Tally& tally) {
  if (settings.strategy != StrategyKind::Exhaustive) {
    const std::string runs =
        settings.simulate ? "--simulate timed" : fmt::format("--strategy {}", name(settings.strategy));
    const std::string seeds = settings.iterations == 1 ? fmt::format("seed {}", settings.seed)
                                                       : fmt::format("seeds {} to {}", settings.seed,
                                                                     settings.seed + settings.iterations - 1);
    tally.assumptions.insert(fmt::format("Only a sample was run: {} with {}.", runs, seeds));
  } else if (settings.preemptions) {
    tally.assumptions.insert(
        fmt::format("Only schedules with {} were covered.", atMost(*settings.preemptions)));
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

void judgeShard(TestResult& test, std::uint32_t index, std::uint32_t count) {
  if (test.spentBudget) stateBudget(test);
  test.tally.assumptions.insert(
      fmt::format("This is shard {} of {}; 'explorer merge' gives the verdict from all their --json reports.",
                  index, count));
  judgePart(test);
}

void judgeWhole(TestResult& test) {
  if (test.spentBudget) {
    stateBudget(test);
  } else if (test.settings.iterations != kEndlessSeeds) {
    stateBound(test.settings, test.tally);
  }
  const bool endedByViolation = !test.violations.empty() && !test.settings.keepGoing;
  if (test.error.empty() && test.tally.limits.empty() && !endedByViolation) {
    if (ranAnything(test)) {
      judgeGoals(test);
    } else if (test.violations.empty()) {
      test.error = test.tally.dropped > 0 ? "every execution was dropped by assume(), so nothing was checked"
                                          : "no execution ran to its end, so nothing was checked";
    }
  }
  judgePart(test);
}

}  // namespace heddle
