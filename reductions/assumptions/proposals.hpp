// Looks through a surveyed run for locations to split. A wrong guess costs a restart, and no more.
#pragma once

#include <map>
#include <set>

#include "reductions/assumptions/fact.hpp"
#include "reductions/results.hpp"

namespace heddle {

/// The events that access each location.
std::map<LocationId, std::vector<EventId>> accessesIn(const Graph& graph);

// In write_proposals.cpp.

/// Returns the locations that the proposed code has stored to.
std::set<LocationId> proposeEqualStores(Execution& execution, Results& results);
void proposeSplits(Execution& execution, bool symmetric, const std::set<LocationId>& taken, Results& results);
/// Returns the locations.
std::set<LocationId> proposeSums(Execution& execution, Results& results);

// In synchronisation_proposals.cpp.

void proposePairedCounts(Execution& execution, const std::set<LocationId>& taken, Results& results);
void proposeCommutingSections(Execution& execution, Results& results);
/// True if they take the place of symmetry.
bool proposeOrderedArrivals(Execution& execution, bool symmetric, Results& results);

}  // namespace heddle
