// Keeps a thread that runs for very long from hiding the bugs of the others.
//
// A depth-first search lets one thread go on for as long as it can, and tries nothing else before its first
// run has ended. If that run starves another thread, the beginnings of a few schedules are sampled first.
#pragma once

#include "reductions/results.hpp"

namespace heddle {

/// Gives `results` the first violation that it meets. The execution is left at its beginning.
void scout(Execution& execution, Results& results);

}  // namespace heddle
