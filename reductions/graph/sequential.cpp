#include "reductions/graph/sequential.hpp"

namespace heddle {

bool isSequentiallyConsistent(const Graph& graph) {
  std::vector<bool> done(graph.size() + 1);
  done[0] = true;
  const auto isReady = [&](EventId id) {
    const Event& event = graph[id];
    if (!done[event.previous] || !done[event.source]) return false;
    if (!event.writes) return true;
    const Write& overwritten = graph.writes(event.location)[event.rank - 1];
    for (EventId reader = overwritten.latestReader; reader != 0; reader = graph[reader].earlierReader) {
      if (reader != id && !done[reader]) return false;
    }
    return static_cast<bool>(done[overwritten.event]);
  };
  std::vector<EventId> waiting;
  for (EventId id = 1; id <= graph.size(); ++id) waiting.push_back(id);
  while (std::erase_if(waiting, [&](EventId id) { return isReady(id) && (done[id] = true); }) != 0) {
  }
  return waiting.empty();
}

}  // namespace heddle
