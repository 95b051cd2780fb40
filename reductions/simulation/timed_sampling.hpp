// Timed runs: one for each seed.
#pragma once

#include "reductions/simulation/random_choices.hpp"
#include "reductions/simulation/slice.hpp"

namespace heddle::simulation {

struct Seeds {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// Takes the seeds that it runs from `seeds`, and calls `beforeRun` with each.
Progress sampleSeeds(Simulation& simulation, const Settings& settings, Seeds& seeds, const Slice& slice,
                     const std::function<void(std::uint64_t)>& beforeRun);

struct TimedRun {
  std::uint64_t seed = 0;
  RandomChoices::Overrides overrides;
  std::uint64_t steps = 0;  ///< Up to the violation.
};

/// Changes the run's draws for as long as that gives the same violation with fewer faults or steps.
TimedRun shrinkDraws(Simulation& simulation, const Counterexample& found, std::uint64_t maxSteps,
                     double seconds);

}  // namespace heddle::simulation
