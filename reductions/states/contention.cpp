#include "reductions/states/contention.hpp"

#include "reductions/states/hazards.hpp"

namespace heddle::states {
namespace {

/// Of the earlier accesses to the location.
constexpr int kMostLookedAt = 12;

}  // namespace

void Contention::noteEvent(const Execution& execution, const Operation& operation, Site eagerSite,
                           bool commutes) {
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  const Event& event = graph[graph.size()];
  if (graph.size() >= events_.size()) events_.resize(2 * graph.size());
  events_[graph.size()] = {eagerSite, commutes};
  if (!operation.accessesMemory()) return;

  const Clock known = graph.porf(event.previous);
  int budget = kMostLookedAt;
  const auto check = [&](EventId earlier) {
    --budget;
    const Ran& ran = events_[earlier];
    if (ran.eagerSite != 0 && earlier != graph.size() && !graph.contains(known, earlier) &&
        contends({graph[earlier].writes, ran.commutes, trail.details[earlier].read}, operation,
                 {event.writes, commutes}))
      add(ran.eagerSite);
  };
  for (const Write* write = &graph.writes(event.location)[event.decision.source]; budget > 0; --write) {
    for (EventId reader = write->latestReader; event.writes && reader != 0 && budget > 0;
         reader = graph[reader].earlierReader)
      check(reader);
    if (graph.contains(known, write->event)) return;
    check(write->event);
  }
}

}  // namespace heddle::states
