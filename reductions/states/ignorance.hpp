// Finds the hazards that may strike, by a data-flow analysis over the state graph.
//
// For each state and carrier it finds the hazards of whose sources the carrier may be ignorant, on some path
// to that state. It misses none. As it forgets which path that was, it may report one that strikes on none.
#pragma once

#include "reductions/states/components.hpp"
#include "reductions/states/hazards.hpp"

namespace heddle::states {

/// Those that may strike, each with just the sinks at which it may.
std::vector<Hazard> mayStrike(const StateGraph& graph, const Components& components,
                              std::vector<Hazard> hazards);

}  // namespace heddle::states
