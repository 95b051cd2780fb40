// Chooses the search that covers every schedule.
#include "reductions/states/state_search.hpp"
#include "reductions/strategies/tree_search.hpp"

namespace heddle {

std::unique_ptr<Strategy> makeExhaustiveSearch(Execution& execution) {
  const Settings& settings = execution.settings();
  if (settings.reduction == Reduction::States) return makeStateSearch(execution);
  const bool reduces = settings.reduction != Reduction::None && !settings.preemptions;
  return reduces ? makeOptimalSearch(execution) : makeInterleavingSearch(execution);
}

}  // namespace heddle
