#include "tests/oracle/brute_force/schedules.hpp"

#include <algorithm>
#include <array>

namespace oracle {
namespace {

constexpr std::uint32_t kUnreachable = ~std::uint32_t{0};

unsigned odditiesOf(const Edge& edge) {
  return (edge.stale || edge.behind ? kStaleReads : 0U) | (edge.spurious ? kSpuriousEvents : 0U) |
         (edge.timesOut ? kTimeOuts : 0U);
}

unsigned odditiesUnder(Memory memory) {
  return memory == Memory::Sc ? kAllOddities & ~kStaleReads : kAllOddities;
}

/// The least sum of `cost(node, thread that moved last, edge)` on a path to each node.
template <typename Cost>
std::vector<std::uint32_t> distances(const StateSpace& space, unsigned oddities, Cost cost) {
  std::array<std::uint32_t, kMaxThreads> unreached{};
  unreached.fill(kUnreachable);
  std::vector byLastThread(space.nodes.size(), unreached);
  byLastThread[0][0] = 0;
  std::vector<std::uint32_t> least;
  for (std::size_t index = 0; index < space.nodes.size(); ++index) {
    const auto& here = byLastThread[index];
    least.push_back(*std::min_element(here.begin(), here.end()));
    for (const Edge& edge : space.nodes[index].edges) {
      if ((odditiesOf(edge) & ~oddities) != 0) continue;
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
  std::map<Fault, ScriptLength> shortest;
  for (unsigned oddities = 0; oddities <= odditiesUnder(memory); ++oddities) {
    const auto costs = distances(space, oddities, [](const Node& /*node*/, int last, const Edge& edge) {
      return (edge.thread != last ? kTurn : 0) + (edge.stale || edge.behind ? 1 : 0);
    });
    for (std::size_t index = 0; index < costs.size(); ++index) {
      if (costs[index] == kUnreachable) continue;
      const ScriptLength length{oddities, costs[index] / kTurn + 1, costs[index] % kTurn};
      for (const Fault& fault : space.nodes[index].faults) {
        ScriptLength& best = shortest.try_emplace(fault, length).first->second;
        best = std::min(best, length);
      }
    }
  }
  return shortest;
}

Behaviour withinPreemptions(const StateSpace& space, Memory memory, std::uint32_t bound) {
  const auto costs =
      distances(space, odditiesUnder(memory), [](const Node& node, int last, const Edge& edge) {
        return edge.thread != last && ((node.runnable & ~node.waiting) >> last & 1) != 0 ? 1U : 0U;
      });
  std::vector<Node> within;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (costs[index] <= bound) within.push_back(space.nodes[index]);
  }
  return behaviourOf(within);
}

}  // namespace oracle
