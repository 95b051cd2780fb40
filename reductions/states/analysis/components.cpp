#include "reductions/states/analysis/components.hpp"

#include <algorithm>
#include <array>

namespace heddle::states {

Components::Components(const StateGraph& graph) {
  search(graph, std::array{StateGraph::kRoot}, std::vector<bool>(graph.transitions()));
}

Components::Components(const StateGraph& graph, const Components& all, const std::vector<bool>& ignored) {
  search(graph, all.states(), ignored);
}

void Components::search(const StateGraph& graph, std::span<const StateId> roots,
                        const std::vector<bool>& ignored) {
  struct Visit {
    StateId state;
    std::uint32_t nextEdge;
    std::uint32_t lowest;  ///< The deepest place in `open` that it leads back to.
  };
  members_.reserve(graph.size());
  bounds_.reserve(graph.size() + 1);
  finished_.assign(graph.size(), kUnreached);
  LargeVector<std::uint32_t> place(graph.size(), kUnreached);
  std::vector<StateId> open;
  std::vector<Visit> path;
  const auto enter = [&](StateId state) {
    place[state] = static_cast<std::uint32_t>(open.size());
    open.push_back(state);
    path.push_back({state, 0, place[state]});
  };
  const auto leave = [&] {
    const Visit done = path.back();
    path.pop_back();
    if (done.lowest < place[done.state]) {
      path.back().lowest = std::min(path.back().lowest, done.lowest);
      return;
    }
    for (const StateId member : std::span(open).subspan(done.lowest)) {
      finished_[member] = size();
      members_.push_back(member);
    }
    open.resize(done.lowest);
    bounds_.push_back(static_cast<std::uint32_t>(members_.size()));
  };
  for (const StateId root : roots) {
    if (place[root] == kUnreached) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.nextEdge == graph[visit.state].edges.count) {
        leave();
        continue;
      }
      const Edge edge = graph.edges(visit.state)[visit.nextEdge++];
      if (ignored[edge.transition] || finished_[edge.target] != kUnreached) continue;
      if (place[edge.target] == kUnreached) {
        enter(edge.target);
      } else {
        visit.lowest = std::min(visit.lowest, place[edge.target]);
      }
    }
  }
}

}  // namespace heddle::states
