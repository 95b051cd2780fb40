#include "reductions/models/memory_model.hpp"

#include <algorithm>

namespace heddle {
namespace {

std::uint32_t newestWithin(const Graph& graph, Clock clock, LocationId location) {
  const auto writes = graph.writes(location);
  std::uint32_t rank = graph.newest(location);
  while (!graph.contains(clock, writes[rank].event)) --rank;
  return rank;
}

}  // namespace

std::uint32_t newestSeen(const Graph& graph, Clock clock, LocationId location) {
  const auto writes = graph.writes(location);
  for (std::uint32_t rank = graph.newest(location);; --rank) {
    if (graph.contains(clock, writes[rank].event)) return rank;
    for (EventId reader = writes[rank].latestReader; reader != 0; reader = graph[reader].earlierReader) {
      if (graph.contains(clock, reader)) return rank;
    }
  }
}

std::unique_ptr<MemoryModel> makeMemoryModel(Model model) {
  static constexpr std::array kFactories = {
#define HEDDLE_MODEL(enumerator, name, factory) factory,
#include "runtime/vocabulary/models.def"
  };
  return kFactories.at(static_cast<std::size_t>(model))();
}

bool MemoryModel::allows(Graph& graph, const Pending& pending, std::uint32_t source, const Outcome& outcome) {
  if (source == graph.newest(pending.location) || !hasFurtherAxioms(graph, pending)) return true;
  // Each axiom forbids some of the cycles that sequential consistency forbids.
  if (source >= oldestSequential(graph, pending)) return true;
  graph.add(pending, {.thread = pending.thread, .source = source}, outcome);
  const bool consistent = lastEventIsConsistent(graph);
  graph.removeLast();
  return consistent;
}

std::uint32_t MemoryModel::oldestInPorf(const Graph& graph, const Pending& pending) {
  return newestWithin(graph, graph.porf(graph.last(pending.thread)), pending.location);
}

std::uint32_t MemoryModel::oldestSequential(const Graph& graph, const Pending& pending) {
  const std::uint32_t causal = oldestInPorf(graph, pending);
  if (causal == graph.newest(pending.location)) return causal;
  const EventId horizon = graph.horizon(graph.writes(pending.location)[causal + 1].event);

  // Causal clocks already cover program order and reads-from. The other edges all end in writes.
  ancestors_.resize(graph.width());
  const Clock ancestors(ancestors_.data());
  graph.copyClock(ancestors_.data(), graph.porf(graph.last(pending.thread)));
  const auto allWrites = graph.allWrites();
  for (bool again = true; again;) {
    again = false;
    for (auto id = allWrites.rbegin(); id != allWrites.rend() && *id >= horizon; ++id) {
      if (!graph.contains(ancestors, *id)) continue;
      const auto include = [&](EventId earlier) {
        if (earlier < horizon || graph.contains(ancestors, earlier)) return;
        graph.joinClock(ancestors_.data(), graph.porf(earlier));
        again = again || earlier > *id;
      };
      const Write& overwritten = graph.writes(graph[*id].location)[graph[*id].rank - 1];
      include(overwritten.event);
      for (EventId reader = overwritten.latestReader; reader >= horizon;
           reader = graph[reader].earlierReader) {
        include(reader);
      }
    }
  }
  return newestWithin(graph, ancestors, pending.location);
}

EventId MemoryModel::horizonOfLast(const Graph& graph) { return graph.horizon(graph.size()); }

}  // namespace heddle
