#include "reductions/assumptions/unused_time.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "reductions/assumptions/clock_trials.hpp"
#include "reductions/results.hpp"
#include "reductions/strategies/continuation.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kWorkPerTrialWork = 5;
constexpr std::uint64_t kWorkPerTrialWorkInFallback = 25;
const std::string& caveatFor(const ProgramView& view) {
  static const std::string kScheduled =
      "With a scheduler or --switch-at explicit, no thread stalls before it reads the clock.";
  static const std::string kTried =
      "Clock readings were stalled and reordered only where that changed a trial run; --disable unused-time "
      "does so everywhere.";
  return view.cooperative ? kScheduled : kTried;
}

bool hasNews(const Results& results) {
  const reply::Progress& progress = results.progress;
  return !progress.findings.empty() || !progress.facts.empty() || !progress.tally.limits.empty();
}

bool hasUntriedGoal(Execution& execution) {
  return !std::ranges::includes(execution.clockTrials().triedGoals, execution.view().recentGoals);
}

std::vector<Fact> factsWithoutPruning(const Settings& settings) {
  std::vector<Fact> facts{{FactKind::OrderedReadings}};
  const std::vector<Nanoseconds> ladder = ladderOf(settings);
  for (std::size_t rung = 1; rung < ladder.size() && settings.stalls != 0; ++rung) {
    if (rung % kRungs.size() == 1 || rung + 1 == ladder.size())
      facts.push_back({FactKind::Stall, {TimeModel::kAnySite, static_cast<std::uint64_t>(ladder[rung])}});
  }
  return facts;
}

// A script has no frozen clock, so each finding gets the plan that it has without one.
std::vector<Fact> tryFindings(Execution& execution, std::vector<Finding>& findings, bool approximates) {
  const bool frozen = execution.view().time.frozen;
  for (Finding& finding : findings) {
    execution.view().time.frozen = frozen;
    if (auto facts = tryOtherClocks(execution, finding.plan, approximates, true); !facts.empty())
      return facts;
  }
  return {};
}

// It must leave no trace in the budget, or the search's own trials would take its sites for scanned.
void probeApproximation(Execution& execution, Plan plan) {
  const ClockTrialBudget before = execution.clockTrials();
  const std::uint64_t workBefore = execution.view().work();
  execution.view().time.frozen = true;
  const bool staysFrozen = tryOtherClocks(execution, plan, true, false).empty();
  execution.clockTrials() = before;
  execution.clockTrials().work -= execution.view().work() - workBefore;
  execution.clockTrials().onlyInvisibleStepsMatter = staysFrozen;
}

std::vector<Fact> tryRun(Execution& execution, const Plan& plan, bool approximates) {
  const bool frozen = execution.view().time.frozen;
  Plan thawed = plan;
  std::vector<Fact> facts = tryOtherClocks(execution, thawed, approximates, false);
  if (frozen && !approximates && !facts.empty() && execution.settings().reduction == Reduction::States)
    probeApproximation(execution, plan);
  return facts;
}

std::vector<Fact> factsFromTrials(Execution& execution, const Plan& plan, Results& results) {
  ProgramView& view = execution.view();
  const std::uint64_t workBefore = view.work();
  const bool approximates = execution.clockTrials().approximates;
  if (approximates) results.progress.tally.assumptions.insert(kApproximateTime);
  std::vector<Fact> facts;
  execution.runAside([&] {
    const bool frozen = view.time.frozen;
    if (!results.progress.findings.empty()) {
      facts = tryFindings(execution, results.progress.findings, approximates);
    } else if (!view.findsLoopsByStates) {
      facts = tryRun(execution, plan, approximates);
    } else if (const Plan whole = continueAtRandom(execution, plan); execution.status().readsClock) {
      facts = tryRun(execution, whole, approximates);
    }
    view.time.frozen = frozen;
    execution.stutters().slowPaths.forgetUnexamined();
  });
  ClockTrialBudget& budget = execution.clockTrials();
  budget.work += (view.work() - workBefore) * (budget.work < kFreeTrialWork ? budget.sharers : 1);
  return facts;
}

}  // namespace

void freezeClockIfUnused(Execution& execution, const Facts& facts) {
  execution.clockTrials().approximates =
      execution.settings().reduction == Reduction::States && hasFact(facts, FactKind::Approximate);
  execution.view().time.frozen = execution.uses(Pruning::UnusedTime) && !execution.settings().patience &&
                                 !hasFact(facts, FactKind::TimeMatters);
  const std::pair clock(execution.view().time.frozen, execution.view().time.ordered);
  if (std::exchange(execution.clockTrials().clockOfGoals, clock) == clock) return;
  execution.clockTrials().triedGoals.clear();
  execution.forgetGoals();
}

bool needsClockTrials(Execution& execution, const Results& results) {
  const ProgramView& view = execution.view();
  if (!execution.uses(Pruning::UnusedTime)) return !view.time.ordered && !view.cooperative;
  const std::uint64_t ratio =
      execution.clockTrials().approximates ? kWorkPerTrialWorkInFallback : kWorkPerTrialWork;
  return hasNews(results) || hasUntriedGoal(execution) ||
         !results.progress.tally.caveats.contains(caveatFor(view)) || view.status->futile ||
         execution.clockTrials().work < kFreeTrialWork + view.work() / ratio;
}

void runClockTrials(Execution& execution, const Plan& plan, Results& results) {
  const ProgramView& view = execution.view();
  const bool prunes = execution.uses(Pruning::UnusedTime);
  const std::vector<Fact> facts =
      prunes ? factsFromTrials(execution, plan, results) : factsWithoutPruning(execution.settings());
  if (!facts.empty()) {
    // What a frozen clock has taught may be wrong.
    if (view.time.frozen) results.progress = {};
    results.progress.findings.clear();
    for (const Fact& fact : facts) results.learn(fact);
  } else {
    execution.countUse(Pruning::UnusedTime);
    results.progress.tally.caveats.insert(caveatFor(view));
  }
}

}  // namespace heddle
