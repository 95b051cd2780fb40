#include "reductions/assumptions/write_bounds.hpp"

#include <algorithm>

namespace heddle {

bool WriteBounds::check(const Trail& trail) const {
  const Graph& graph = trail.graph;
  const auto exceeds = [&](EventId id) {
    return graph[id].rank > boundOf(graph[id].location, trail.program);
  };
  // A step runs alone before the first spawn, and after every other thread has ended.
  const auto hasCompany = [&](ThreadId thread, EventId step) {
    return std::ranges::any_of(
        trail.program.threads().first(graph[step].threads), [&](const ThreadView* other) {
          return other->id != thread && (other->status != Status::Finished ||
                                         !graph.contains(graph.happensBefore(step), other->epoch));
        });
  };
  return std::ranges::none_of(graph.allWrites(), exceeds) &&
         std::ranges::none_of(
             bounds, [&](const auto& bound) { return trail.program.isOverwritten(bound.first, hasCompany); });
}

}  // namespace heddle
