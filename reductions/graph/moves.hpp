// The ways in which a pending operation can extend a graph without changing the rest of it.
#pragma once

#include "reductions/graph/graph.hpp"
#include "reductions/models/memory_model.hpp"

namespace heddle {

/// What limits the moves of an operation.
struct Semantics {
  MemoryModel& model;
  std::uint32_t spuriousBudget = 0;
  std::uint32_t stallBudget = 0;
};

/// Whether an update has read the write at `rank`, so that no other write may come next.
inline bool isTaken(const Graph& graph, LocationId location, std::uint32_t rank) {
  return rank < graph.newest(location) && graph[graph.writes(location)[rank + 1].event].reads;
}

inline Value valueAt(const Graph& graph, const Pending& pending, std::uint32_t source) {
  return pending.operation->accessesMemory() ? graph.writes(pending.location)[source].value : 0;
}

/// Calls `visit(variant, outcome)` for each variant that can go ahead on `source`, the ordinary one first.
template <typename Visit>
void forEachVariant(const Graph& graph, const Semantics& semantics, const Pending& pending,
                    std::uint32_t source, Visit visit) {
  const Value value = valueAt(graph, pending, source);
  const Outcome ordinary = pending.operation->outcome(value, 0);
  if (ordinary.effect == Effect::Blocks) return;
  visit(0, ordinary);
  for (std::uint32_t variant = 1; variant < ordinary.variants; ++variant) {
    const Outcome outcome = pending.operation->outcome(value, variant);
    if (outcome.cause == Cause::Spurious && graph.spuriousEvents() >= semantics.spuriousBudget) continue;
    if (outcome.cause == Cause::Stall && graph.stalls() >= semantics.stallBudget) continue;
    visit(variant, outcome);
  }
}

/// Whether the access may take `source`, which is no older than the model's `oldestVisible`.
inline bool fits(Graph& graph, MemoryModel& model, const Pending& pending, std::uint32_t source,
                 const Outcome& outcome) {
  if (!pending.operation->accessesMemory()) return true;
  if (outcome.effect == Effect::Writes && isTaken(graph, pending.location, source)) return false;
  return model.allows(graph, pending, source, outcome);
}

/// Calls `visit(source, variant, outcome)` for each consistent move, newest source first. With
/// `newestOnly` memory behaves as in an interleaving.
template <typename Visit>
void forEachMove(Graph& graph, const Semantics& semantics, const Pending& pending, bool newestOnly,
                 Visit visit) {
  const bool accesses = pending.operation->accessesMemory();
  const std::uint32_t newest = accesses ? graph.newest(pending.location) : 0;
  const std::uint32_t oldest =
      accesses && !newestOnly ? semantics.model.oldestVisible(graph, pending) : newest;
  for (std::uint32_t source = newest + 1; source-- > oldest;) {
    forEachVariant(graph, semantics, pending, source, [&](std::uint32_t variant, const Outcome& outcome) {
      if (fits(graph, semantics.model, pending, source, outcome)) visit(source, variant, outcome);
    });
  }
}

}  // namespace heddle
