#include "reductions/states/cycles.hpp"

#include <algorithm>

namespace heddle::states {

Cycles findCycles(const StateGraph& graph, const Components& all) {
  const std::vector<bool> unpromised = graph.transitionsWith([&](LabelId id) {
    const Label& label = graph.labels()[id];
    return label.isSpurious || label.age != 0;
  });
  const Components components(graph, all, unpromised);
  Cycles cycles;
  std::vector<bool> canEnd(components.size());
  for (std::uint32_t component = components.size(); component-- > 0;) {
    const std::span<const StateId> members = components[component];
    if (members[0] < StateGraph::kRoot) {
      canEnd[component] = members[0] == StateGraph::kEnd;
      continue;
    }
    bool isClosed = true;
    for (const StateId state : members) {
      for (const Edge edge : graph.edges(state)) {
        if (unpromised[edge.transition] || components.of(edge.target) == component) continue;
        isClosed = false;
        if (canEnd[components.of(edge.target)]) canEnd[component] = true;
      }
    }
    if (canEnd[component]) continue;
    // A sleeper that is never woken times out, as it does in another state.
    const auto honest =
        std::ranges::find_if(members, [&](StateId state) { return !graph[state].awaitsWaking; });
    if (honest != members.end() && !cycles.livelock) cycles.livelock = *honest;
    if (!isClosed) continue;
    if (std::ranges::any_of(members, [&](StateId state) { return graph[state].isFull; })) {
      std::ranges::copy_if(members, std::back_inserter(cycles.last),
                           [&](StateId state) { return graph[state].isFull; });
      continue;
    }
    for (const StateId state : members)
      cycles.ignoring.push_back(
          graph.labels()[graph.labelsOf(graph.edges(state)[0].transition)[0]].eagerSite);
  }
  return cycles;
}

}  // namespace heddle::states
