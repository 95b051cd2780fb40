// Reorders an execution into few turns, without a search.
#pragma once

#include "reductions/graph/trail.hpp"

namespace heddle {

/// The steps of the present execution that `needed` depend on, as a plan with the same graph. The last of
/// `needed` comes last, and with none, every step is kept. Reads are stale only where they have to be.
Plan linearise(const Trail& trail, const std::vector<EventId>& needed);

}  // namespace heddle
