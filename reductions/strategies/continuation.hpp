// Takes a run on to its end, in one of the ways that there are.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

/// Runs the plan from the beginning and then goes on, with no stale read, spurious event or stall, to an end,
/// a fault or a limit. Returns all that it ran. The choices depend only on the plan.
Plan continueAtRandom(Execution& execution, const Plan& plan);

}  // namespace heddle
