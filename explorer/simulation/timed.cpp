#include "explorer/simulation/timed.hpp"

#include <fmt/core.h>

#include "explorer/simulation/deadline.hpp"
#include "explorer/simulation/dice.hpp"
#include "explorer/simulation/scribe.hpp"
#include "explorer/simulation/trace.hpp"

namespace heddle::simulation {
namespace {

Plan planOfSeed(std::uint64_t seed) {
  return {{.source = static_cast<std::uint32_t>(seed), .variant = static_cast<std::uint32_t>(seed >> 32)}};
}

std::uint64_t seedOfPlan(const Plan& plan) {
  return plan.at(0).source | std::uint64_t{plan.at(0).variant} << 32;
}

/// Every candidate is a run that the timed network could produce, so a shrunk script breaks no protocol
/// that rightly relies on its bounds.
class DrawShrinker {
 public:
  DrawShrinker(Runner& runner, const request::Minimise& request, std::uint64_t maxSteps)
      : runner_(runner),
        target_(request.finding),
        seed_(seedOfPlan(target_.plan)),
        maxSteps_(maxSteps),
        stepsLeft_(static_cast<std::int64_t>(std::max(request.seconds, kLeastSeconds) * kStepsPerSecond)) {}

  void shrink() {
    if (!attempt({}))
      throw Uncheckable("its seed does not lead to it again, so the test is not deterministic");
    for (Cost before = kWorst; cost_ < before && stepsLeft_ > 0;) {
      before = cost_;
      sweep(true, false);
      sweep(false, false);
      sweep(false, true);
    }
  }

  Script script(const Assignment& assignment) {
    Dice dice(seed_, overrides_);
    Scribe scribe(dice, runner_, seed_);
    runner_.begin(Mode::Timed, scribe);
    do {
      scribe.take(runner_.nextStep());
    } while (runner_.world().steps < cost_.steps && !runner_.hasEnded());
    return scribe.script(assignment);
  }

 private:
  // Effort is counted in steps, so that the same seed always gives the same script.
  static constexpr double kStepsPerSecond = 200'000;
  static constexpr double kLeastSeconds = 0.5;
  static constexpr std::int64_t kStepsPerRestart = 20;
  static constexpr Cost kWorst{~std::uint64_t{0}, ~std::uint64_t{0}};

  static bool isFault(const Dice::Roll& roll) {
    return roll.kind == Draw::Kind::Fate && roll.value != kDelivered;
  }

  /// Sets ever smaller runs of the faults, or of the other draws, to their least or greatest value.
  void sweep(bool faults, bool toGreatest) {
    std::vector<Dice::Roll> rolls = rolls_;
    std::erase_if(rolls, [&](const Dice::Roll& roll) {
      return faults ? !isFault(roll) : roll.kind == Draw::Kind::Fate;
    });
    for (std::size_t length = std::bit_ceil(rolls.size()); length > 0; length /= 2) {
      for (std::size_t first = 0; first < rolls.size() && stepsLeft_ > 0; first += length) {
        Dice::Overrides candidate = overrides_;
        for (const Dice::Roll& roll :
             std::span(rolls).subspan(first, std::min(length, rolls.size() - first))) {
          candidate[roll.position] = toGreatest ? roll.last : 0;
        }
        stepsLeft_ -= static_cast<std::int64_t>(candidate.size() / 4);
        if (candidate != overrides_) attempt(std::move(candidate));
      }
    }
  }

  bool attempt(Dice::Overrides overrides) {
    std::vector<Dice::Roll> rolls;
    Dice dice(seed_, overrides, &rolls);
    runner_.begin(Mode::Timed, dice);
    stepsLeft_ -= kStepsPerRestart;
    Cost cost;
    std::size_t rollsSeen = 0;
    for (std::size_t faultsSeen = 0; !runner_.hasEnded() && cost.steps < maxSteps_;) {
      runner_.takeNext();
      --stepsLeft_;
      cost.steps = runner_.world().steps;
      for (; rollsSeen < rolls.size(); ++rollsSeen) cost.faults += isFault(rolls[rollsSeen]) ? 1 : 0;
      if (cost >= cost_) return false;
      for (; faultsSeen < machine.faults.size(); ++faultsSeen) {
        if (isSameFault(runner_.findingOf(machine.faults[faultsSeen]), target_)) {
          cost_ = cost;
          overrides_ = std::move(overrides);
          rolls_ = std::move(rolls);
          return true;
        }
        // Unless the search itself met it after another, the violation has to stay the first.
        if (cost_ == kWorst) followsAnother_ = true;
        if (!followsAnother_) return false;
      }
    }
    return false;
  }

  Runner& runner_;
  const Finding& target_;
  std::uint64_t seed_;
  std::uint64_t maxSteps_;
  std::int64_t stepsLeft_;
  bool followsAnother_ = false;
  Cost cost_ = kWorst;
  Dice::Overrides overrides_;
  std::vector<Dice::Roll> rolls_;
};

}  // namespace

reply::Progress exploreSeeds(Runner& runner, const Assignment& assignment, const request::Explore& request) {
  const Settings& settings = assignment.settings;
  const Deadline deadline(request.seconds);
  reply::Progress progress{.rest = request.work};
  Tally& tally = progress.tally;
  while (progress.rest.seeds > 0) {
    --progress.rest.seeds;
    const std::uint64_t seed = progress.rest.firstSeed++;
    Dice dice(seed);
    TraceWriter trace(dice, runner, assignment, seed);
    runner.begin(Mode::Timed, trace.isOpen() ? static_cast<Director&>(trace) : dice, trace.isOpen());
    while (!runner.hasEnded() && runner.world().steps < settings.maxSteps) runner.takeNext();
    trace.finish();

    for (const Fault& fault : machine.faults) {
      Finding finding = runner.findingOf(fault);
      finding.plan = planOfSeed(seed);
      report(std::move(finding), request, progress);
      if (!settings.keepGoing) break;
    }
    if (!runner.hasEnded() && machine.faults.empty()) {
      tally.limits.insert(fmt::format("The run with seed {} {}", seed, runner.describeUnrest()));
      progress.rest = {};
    } else if (machine.program.dropped && machine.faults.empty()) {
      ++tally.blocked;
      ++tally.dropped;
    } else {
      ++tally.executions;
    }
    if (!progress.findings.empty() || tally.executions + tally.blocked == request.executions) break;
    if (handBackWanted() || (request.seconds > 0 && deadline.hasPassed())) break;
  }
  return progress;
}

reply::Shrunk shrinkSeed(Runner& runner, const Assignment& assignment, const request::Minimise& request) {
  DrawShrinker shrinker(runner, request, assignment.settings.maxSteps);
  shrinker.shrink();
  return {shrinker.script(assignment)};
}

}  // namespace heddle::simulation
