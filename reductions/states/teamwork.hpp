// Shares a state search among a worker and its helpers, on one graph.
//
// Each goes depth first, and gives its oldest edge to any that is idle. A helper does only what is routine.
// At a violation, or a step that makes a discovery, it gives that step back and ends. So every name in the
// graph is the worker's, and a new copy of the worker takes the helper's place.
#pragma once

#include "reductions/states/exploration.hpp"

namespace heddle::states {

/// False if `results` wants an answer, or the graph has `pauseAt` states, before the backlog is over.
/// No helper is left when it returns or throws.
bool explore(Execution& execution, Exploration& exploration, Results& results, StateId pauseAt);

/// Calls `job` with each index below `count`, in any process, so what it finds must go to shared pages. The
/// worker first calls `meanwhile`, if there is one. `crew` may be null.
void runJobs(Crew* crew, std::size_t count, const std::function<void(std::size_t)>& job,
             const std::function<void()>& meanwhile = {});

}  // namespace heddle::states
