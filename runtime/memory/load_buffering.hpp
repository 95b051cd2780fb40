// Notes the caveat for load buffering, which RC11 forbids and C++ allows.
//
// Such an execution has a cycle of program order and reads-from. Coherence forbids one in which only one edge
// fails to synchronise. So two threads must each read, with a relaxed order on either side, a different
// location that another thread writes; and some thread must write one location after it has read another.
#pragma once

#include "runtime/machine/thread.hpp"

namespace heddle {

/// Of an operation that the running thread has just performed.
void watchForLoadBuffering(const Operation& operation, LocationId location, bool wrote);

}  // namespace heddle
