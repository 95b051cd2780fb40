// What makes one failing schedule easier to understand than another.
#pragma once

#include <array>
#include <string_view>
#include <tuple>
#include <utility>

#include "reductions/graph/trail.hpp"

namespace heddle {

/// What a plain schedule does without, the least welcome first. Each `Cause` but the ordinary one is the
/// oddity of its number.
inline constexpr auto kOddityNames =
    std::to_array<std::string_view>({"stale reads", "spurious events", "time-outs", "stalls"});
inline constexpr std::size_t kStaleOddity = 0;
inline constexpr auto kSpuriousOddity = static_cast<std::size_t>(Cause::Spurious);

struct ScheduleCost {
  /// As a bound.
  static constexpr std::uint32_t kAny = ~std::uint32_t{0};

  std::uint32_t turns = 1;
  std::array<std::uint32_t, kOddityNames.size()> oddities{};

  static ScheduleCost unbounded() {
    ScheduleCost bound{kAny};
    bound.oddities.fill(kAny);
    return bound;
  }

  static ScheduleCost of(const Graph& graph) {
    ScheduleCost cost;
    for (EventId id = 1; id <= graph.size(); ++id)
      cost.add(graph[id].thread() != graph[id - 1].thread(), graph[id].notMoMaximal, graph[id].cause);
    return cost;
  }

  void add(bool beginsTurn, bool isStale, Cause cause) {
    if (beginsTurn) ++turns;
    if (isStale) ++oddities[kStaleOddity];
    if (cause != Cause::Ordinary) ++oddities.at(static_cast<std::size_t>(cause));
  }

  [[nodiscard]] bool within(const ScheduleCost& bound) const {
    for (std::size_t oddity = 0; oddity < oddities.size(); ++oddity) {
      if (oddities[oddity] > bound.oddities[oddity]) return false;
    }
    return turns <= bound.turns;
  }

  /// The lower the better: doing without an oddity altogether, then fewer turns, then fewer oddities.
  [[nodiscard]] auto rank() const {
    std::array<bool, kOddityNames.size()> needs{};
    for (std::size_t oddity = 0; oddity < oddities.size(); ++oddity) needs[oddity] = oddities[oddity] != 0;
    return std::tuple(needs, turns, oddities);
  }
};

/// The best failing schedule so far.
struct Counterexample {
  Plan plan;
  ScheduleCost cost = ScheduleCost::unbounded();

  /// Takes the trail's run, which fails, if that is better.
  bool offer(const Trail& trail) {
    const ScheduleCost offered = ScheduleCost::of(trail.graph);
    if (std::pair(offered.rank(), std::size_t{trail.graph.size()}) >= std::pair(cost.rank(), plan.size()))
      return false;
    plan = trail.plan();
    cost = offered;
    return true;
  }
};

}  // namespace heddle
