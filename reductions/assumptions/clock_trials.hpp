// Repeats one run with other clocks. unused_time.hpp says why that is enough, and which runs are tried.
#pragma once

#include <vector>

#include "reductions/assumptions/fact.hpp"
#include "reductions/execution.hpp"

namespace heddle {

/// Trials may take this much work, and beyond that a fifth of the whole.
inline constexpr std::uint64_t kFreeTrialWork = 3'000'000;

/// What the search has to learn from the run. With `failed`, only what bears on whether it is real. `plan`
/// becomes the run as it goes with a clock that moves, and the clock is left so.
std::vector<Fact> tryOtherClocks(Execution& execution, Plan& plan, bool approximates, bool failed);

}  // namespace heddle
