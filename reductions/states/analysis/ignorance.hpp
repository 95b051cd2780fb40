// Finds the hazards that may strike, by a data-flow analysis over the state graph.
//
// For each state and carrier it finds the hazards of whose sources the carrier may be ignorant, on some path
// to that state. It misses none. As it forgets which path that was, it may report one that strikes on none.
#pragma once

#include "reductions/crew.hpp"
#include "reductions/states/analysis/components.hpp"
#include "reductions/states/analysis/hazards.hpp"

namespace heddle::states {

/// Leaves each hazard just the sinks at which it may strike, which may be none. See `runJobs` for the rest.
void keepSinksThatMayStrike(const StateGraph& graph, const Components& components,
                            std::vector<Hazard*> hazards, Crew* crew, const std::function<void()>& meanwhile);

}  // namespace heddle::states
