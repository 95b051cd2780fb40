// Time in the state search. A thread's clock is the latest time in its causal past, so a state has the time
// that each thread knows, and that each write which may yet be read would tell it.
//
// A state that differs from an earlier one on its own path only in these is taken for that one. That is a
// stutter: a stall before the next reading stands for any number of such laps, as long as `--stalls` allows
// one.
#pragma once

#include "reductions/states/views.hpp"

namespace heddle::states {

/// The views must be exact.
std::uint64_t hashOfKnownTimes(const Execution& execution, const Views& views);

}  // namespace heddle::states
