#include "reductions/states/analysis/cycles.hpp"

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
  // A false `assume` is a way out, except for a cycle that can choose to avoid it.
  std::vector<bool> canBeDropped(components.size());
  const std::vector<bool> chooses = graph.transitionsWith(
      [&](LabelId id) { return graph.labels()[id].operation.action == Action::Choice; });
  for (std::uint32_t component = components.size(); component-- > 0;) {
    const std::span<const StateId> members = components[component];
    if (members[0] < StateGraph::kRoot) {
      canEnd[component] = members[0] == StateGraph::kEnd;
      canBeDropped[component] = members[0] == StateGraph::kDropped;
      continue;
    }
    bool isClosed = true;
    bool choosesToStay = false;
    for (const StateId state : members) {
      for (const Edge edge : graph.edges(state)) {
        if (unpromised[edge.transition]) continue;
        if (components.of(edge.target) == component) {
          choosesToStay |= chooses[edge.transition];
          continue;
        }
        if (canBeDropped[components.of(edge.target)]) canBeDropped[component] = true;
        isClosed = false;
        if (canEnd[components.of(edge.target)]) canEnd[component] = true;
      }
    }
    if (canEnd[component] || (canBeDropped[component] && !choosesToStay)) continue;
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
