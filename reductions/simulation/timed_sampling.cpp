#include "reductions/simulation/timed_sampling.hpp"

#include <fmt/core.h>

#include <bit>
#include <span>

#include "reductions/deadline.hpp"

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
  DrawShrinker(Simulation& simulation, const Counterexample& found, std::uint64_t maxSteps, double seconds)
      : simulation_(simulation),
        target_(found.failure),
        seed_(seedOfPlan(found.plan)),
        maxSteps_(maxSteps),
        stepsLeft_(static_cast<std::int64_t>(std::max(seconds, kLeastSeconds) * kStepsPerSecond)) {}

  TimedRun shrink() {
    if (!attempt({}))
      simulation_.refuse("its seed does not lead to it again, so the test is not deterministic");
    for (Cost before = kWorst; cost_ < before && stepsLeft_ > 0;) {
      before = cost_;
      sweep(true, false);
      sweep(false, false);
      sweep(false, true);
    }
    return {seed_, overrides_, cost_.steps};
  }

 private:
  // Effort is counted in steps, so that the same seed always gives the same script.
  static constexpr double kStepsPerSecond = 200'000;
  static constexpr double kLeastSeconds = 0.5;
  static constexpr std::int64_t kStepsPerRestart = 20;
  static constexpr Cost kWorst{~std::uint64_t{0}, ~std::uint64_t{0}};

  static bool isFault(const RandomChoices::Drawn& drawn) {
    return drawn.kind == Draw::Kind::Fate && drawn.value != kDelivered;
  }

  /// Sets ever smaller runs of the faults, or of the other draws, to their least or greatest value.
  void sweep(bool faults, bool toGreatest) {
    std::vector<RandomChoices::Drawn> draws = draws_;
    std::erase_if(draws, [&](const RandomChoices::Drawn& drawn) {
      return faults ? !isFault(drawn) : drawn.kind == Draw::Kind::Fate;
    });
    for (std::size_t length = std::bit_ceil(draws.size()); length > 0; length /= 2) {
      for (std::size_t first = 0; first < draws.size() && stepsLeft_ > 0; first += length) {
        RandomChoices::Overrides candidate = overrides_;
        for (const RandomChoices::Drawn& drawn :
             std::span(draws).subspan(first, std::min(length, draws.size() - first))) {
          candidate[drawn.position] = toGreatest ? drawn.last : 0;
        }
        stepsLeft_ -= static_cast<std::int64_t>(candidate.size() / 4);
        if (candidate != overrides_) attempt(std::move(candidate));
      }
    }
  }

  bool attempt(RandomChoices::Overrides overrides) {
    std::vector<RandomChoices::Drawn> draws;
    RandomChoices choices(seed_, overrides, &draws);
    simulation_.begin(SimulationMode::Timed, choices);
    stepsLeft_ -= kStepsPerRestart;
    Cost cost;
    std::size_t drawsSeen = 0;
    for (std::size_t failuresSeen = 0, steps = 0; !simulation_.hasEnded() && cost.steps < maxSteps_;
         ++steps) {
      simulation_.runUpTo(steps);
      --stepsLeft_;
      cost.steps = simulation_.steps();
      for (; drawsSeen < draws.size(); ++drawsSeen) cost.faults += isFault(draws[drawsSeen]) ? 1 : 0;
      if (cost >= cost_) return false;
      for (; failuresSeen < simulation_.failures(); ++failuresSeen) {
        if (simulation_.failure(failuresSeen) == target_) {
          cost_ = cost;
          overrides_ = std::move(overrides);
          draws_ = std::move(draws);
          return true;
        }
        // Unless the search itself met it after another, the violation has to stay the first.
        if (cost_ == kWorst) followsAnother_ = true;
        if (!followsAnother_) return false;
      }
    }
    return false;
  }

  Simulation& simulation_;
  const Failure& target_;
  std::uint64_t seed_;
  std::uint64_t maxSteps_;
  std::int64_t stepsLeft_;
  bool followsAnother_ = false;
  Cost cost_ = kWorst;
  RandomChoices::Overrides overrides_;
  std::vector<RandomChoices::Drawn> draws_;
};

}  // namespace

Progress sampleSeeds(Simulation& simulation, const Settings& settings, Seeds& seeds, const Slice& slice,
                     const std::function<void(std::uint64_t)>& beforeRun) {
  const Deadline deadline(slice.seconds);
  Progress progress;
  Findings findings(slice.known, settings.keepGoing);
  while (seeds.count > 0) {
    --seeds.count;
    const std::uint64_t seed = seeds.first++;
    RandomChoices choices(seed);
    beforeRun(seed);
    simulation.begin(SimulationMode::Timed, choices);
    simulation.runUpTo(settings.maxSteps);

    const std::size_t failures = simulation.failures();
    for (std::size_t index = 0; index < failures; ++index)
      findings.add({simulation.failure(index)}, planOfSeed(seed));
    if (failures == 0 && !simulation.hasEnded()) {
      progress.limit = fmt::format("The run with seed {} {}", seed, simulation.describeUnrest());
      seeds = {};
    } else {
      ++(failures == 0 && simulation.ending() == Ending::Dropped ? progress.dropped : progress.executions);
    }
    if (!findings.list().empty() || progress.executions + progress.dropped == slice.executions) break;
    if (slice.isInterrupted() || (slice.seconds > 0 && deadline.passed())) break;
  }
  progress.findings = findings.list();
  return progress;
}

TimedRun shrinkDraws(Simulation& simulation, const Counterexample& found, std::uint64_t maxSteps,
                     double seconds) {
  return DrawShrinker(simulation, found, maxSteps, seconds).shrink();
}

}  // namespace heddle::simulation
