#include "reductions/loops/deferred_reads.hpp"

namespace heddle {

EventId DeferredReads::idleReadEnding(const Iteration& iteration, const Trail& trail) {
  if (iteration.changesValues || iteration.isCut) return 0;
  EventId id = iteration.to;
  while (trail.details[id].action == Action::Yield && trail.graph[id].previous == id - 1) --id;
  const Event& event = trail.graph[id];
  const EventDetail& detail = trail.details[id];
  const bool isAtomic = detail.action == Action::Atomic || detail.action == Action::CompareExchange;
  // A loop over several locations seldom comes right by its last read alone, so to wait would be wasted.
  for (EventId earlier = event.previous; earlier > iteration.from; earlier = trail.graph[earlier].previous) {
    if (trail.graph[earlier].reads && trail.graph[earlier].location != event.location) return 0;
  }
  return id > iteration.from && event.reads && !event.isFinal() && isAtomic && !detail.continuesStep ? id : 0;
}

bool DeferredReads::suits(const Iteration& iteration, const Trail& trail) const {
  const EventId read = idleReadEnding(iteration, trail);
  return read != 0 && !unordered.contains(trail.program.location(trail.graph[read].location).address);
}

std::optional<std::uintptr_t> DeferredReads::findUnordered(const Trail& trail) {
  const Graph& graph = trail.graph;
  for (const EventId marker : graph.deferrals()) {
    const EventId floor = marker - 1;
    const LocationId location = graph[floor].location;
    for (const Write& write : graph.writes(location)) {
      const bool follows = graph[write.event].rank > graph[floor].rank;
      if (follows ? !graph.contains(graph.porf(write.event), floor) : write.event > floor)
        return trail.program.location(location).address;
    }
  }
  return std::nullopt;
}

}  // namespace heddle
