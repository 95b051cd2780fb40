// Tells whether threads that are all going round loops could still get anywhere.
//
// Each has stuttered when run alone, with one set of choices. It may yet leave by another choice, or by
// meeting another loop in its middle. The search runs those executions, so this is then no livelock.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

/// Tries more turns, and takes them back. No thread may be able to go on except round its loop.
bool canLeaveLoops(Execution& execution);

}  // namespace heddle
