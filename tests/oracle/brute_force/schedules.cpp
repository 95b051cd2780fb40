#include "tests/oracle/brute_force/schedules.hpp"

#include <algorithm>
#include <array>

namespace oracle {
namespace {

constexpr std::uint32_t kUnreachable = ~std::uint32_t{0};

/// The least sum of `cost(node, thread that moved last, edge)` on a path to each node.
template <typename Cost>
std::vector<std::uint32_t> distances(const StateSpace& space, Memory memory, Cost cost) {
  std::array<std::uint32_t, kMaxThreads> unreached{};
  unreached.fill(kUnreachable);
  std::vector byLastThread(space.nodes.size(), unreached);
  byLastThread[0][0] = 0;
  std::vector<std::uint32_t> least;
  for (std::size_t index = 0; index < space.nodes.size(); ++index) {
    const auto& here = byLastThread[index];
    least.push_back(*std::min_element(here.begin(), here.end()));
    for (const Edge& edge : space.nodes[index].edges) {
      if (memory == Memory::Sc && (edge.stale || edge.behind)) continue;
      std::uint32_t& there = byLastThread[edge.target][edge.thread];
      for (int last = 0; last < kMaxThreads; ++last) {
        if (here[last] != kUnreachable)
          there = std::min(there, here[last] + cost(space.nodes[index], last, edge));
      }
    }
  }
  return least;
}

}  // namespace

std::map<Fault, ScriptLength> shortestScripts(const StateSpace& space, Memory memory) {
  constexpr std::uint32_t kTurn = 1000;  // More than any number of stale reads.
  const auto costs = distances(space, memory, [](const Node& /*node*/, int last, const Edge& edge) {
    return (edge.thread != last ? kTurn : 0) + (edge.stale || edge.behind ? 1 : 0);
  });
  std::map<Fault, ScriptLength> shortest;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (costs[index] == kUnreachable) continue;
    const ScriptLength length{costs[index] / kTurn + 1, costs[index] % kTurn};
    for (const Fault& fault : space.nodes[index].faults) {
      ScriptLength& best = shortest.try_emplace(fault, length).first->second;
      best = std::min(best, length);
    }
  }
  return shortest;
}

Behaviour withinPreemptions(const StateSpace& space, Memory memory, std::uint32_t bound) {
  const auto costs = distances(space, memory, [](const Node& node, int last, const Edge& edge) {
    return edge.thread != last && ((node.runnable & ~node.waiting) >> last & 1) != 0 ? 1U : 0U;
  });
  std::vector<Node> within;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (costs[index] <= bound) within.push_back(space.nodes[index]);
  }
  return behaviourOf(within);
}

}  // namespace oracle
