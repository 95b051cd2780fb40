// Fills in the fourth side of a diamond without running it.
//
// Lemma (diamonds): let transitions a and b leave one state, with no thread in common and no location that
// either writes. Then b followed by a is an execution, and ends where a followed by b does. Sleep sets
// (Godefroid, 1996) would leave that edge out. Here it stays, so every analysis sees the whole graph.
// It is not used while the search follows time, where a lap stands for later ones only on its own path.
#pragma once

#include <algorithm>
#include <optional>

#include "reductions/states/state_graph.hpp"

namespace heddle::states {

/// Plain accesses that conflict are a race, which the analysis finds on the sides that were run.
inline bool areIndependent(const StateGraph& graph, TransitionId first, TransitionId second) {
  const auto depends = [](const Label& one, const Label& other) {
    return one.thread == other.thread ||
           (one.location != 0 && one.location == other.location && (one.writes || other.writes)) ||
           (one.operation.kind == OpKind::Spawn && other.operation.kind == OpKind::Spawn);
  };
  return std::ranges::none_of(graph.labelsOf(first), [&](LabelId one) {
    return std::ranges::any_of(graph.labelsOf(second), [&](LabelId other) {
      return depends(graph.labels()[one], graph.labels()[other]);
    });
  });
}

/// The edge that does what `side` does, from the state to which its sibling `taken` leads; if it is known.
inline std::optional<Edge> oppositeSide(const StateGraph& graph, Edge side, TransitionId taken) {
  if (side.target <= StateGraph::kRoot) return std::nullopt;
  const StateId target = graph.targetOf(side.target, taken);
  if (target <= StateGraph::kRoot || !areIndependent(graph, side.transition, taken)) return std::nullopt;
  return Edge{target, side.transition};
}

}  // namespace heddle::states
