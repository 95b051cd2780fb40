// Random runs before a state search, which find most of the contended sites, and of the loads that need
// views, before any work rests on the others.
#pragma once

#include <functional>

#include "reductions/states/stepper.hpp"

namespace heddle::states {

/// Calls `check` after each event. Throws `HandOver` if a run shows that the search would be in vain.
void warmUp(Execution& execution, Stepper& stepper, const Contention& contention, Views& views,
            const std::function<void()>& check);

inline bool isRunnable(const Execution& execution, const ThreadView& thread) {
  return execution.canRun(thread) && thread.pending->kind != OpKind::Exit;
}

}  // namespace heddle::states
