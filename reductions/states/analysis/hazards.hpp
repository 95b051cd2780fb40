// Pairs of labels that are harmless as long as the later one's thread knows of the earlier one.
#pragma once

#include <compare>

#include "reductions/states/analysis/flow.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle::states {

/// A moment within a label.
struct Point {
  enum Phase : std::uint8_t {
    Before,  ///< The thread waits at the operation.
    During,  ///< It has learnt what the operation tells it, and has passed nothing on.
    After,   ///< It makes its plain accesses.
  };

  LabelId label = 0;
  Phase phase = Before;

  auto operator<=>(const Point&) const = default;
};

/// It strikes on a path with a source, and later a sink whose thread does not know of that source.
struct Hazard {
  Relation relation = Relation::HappensBefore;
  std::vector<Point> sources;  ///< Of one thread, so that who knows the latest knows all. None is `Before`.
  std::vector<Point> sinks;
  LocationId queue = 0;  ///< Whose notifications the sinks follow; see `Flow`.
};

/// Conflicting accesses, one of them plain or both of different sizes.
std::vector<Hazard> raceHazards(const StateGraph& graph);

/// An eager step, and another thread's operation that could have come first and conflicts with it. The
/// sources of one hazard have one site.
std::vector<Hazard> eagernessHazards(const StateGraph& graph);

/// A write, and an access to its location that could take an older one. Sequential consistency has none.
std::vector<Hazard> stalenessHazards(const StateGraph& graph, Model model);

/// What decides whether two operations on one location contend.
struct Claim {
  bool writes = false;
  bool commutes = false;
  Value found = 0;
};

/// Whether `later`, whose thread does not know of the earlier operation, depends on their order. One that
/// could not have run before it does not.
inline bool contends(Claim earlier, const Operation& operation, Claim later) {
  if (!earlier.writes) return later.writes;
  if (earlier.commutes) return !later.commutes;
  return !operation.blocking || operation.outcome(earlier.found, 0).effect != Effect::Blocks;
}

}  // namespace heddle::states
