#include <algorithm>

#include "reductions/assumptions/proposals.hpp"

namespace heddle {
namespace {

/// Calls `visit(earlier, later)` for each two of the events that nothing orders before the later one runs.
template <typename Visit>
void forEachUnordered(const Graph& graph, std::span<const EventId> events, Visit visit) {
  for (std::size_t later = 0; later < events.size(); ++later) {
    for (const EventId earlier : events.first(later)) {
      if (!graph.contains(graph.happensBefore(graph[events[later]].previous), earlier))
        visit(earlier, events[later]);
    }
  }
}

}  // namespace

std::map<LocationId, std::vector<EventId>> accessesIn(const Graph& graph) {
  std::map<LocationId, std::vector<EventId>> accesses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    if (graph[id].reads || graph[id].writes) accesses[graph[id].location].push_back(id);
  }
  return accesses;
}

// Which location a thread marks may depend on the schedule, so it is the code that is proposed.
std::set<LocationId> proposeEqualStores(Execution& execution, Results& results) {
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  const auto isStore = [&](EventId id) {
    return graph[id].kind == OpKind::Store && graph[id].action == Action::Atomic;
  };
  std::set<std::uintptr_t> sites;
  std::set<LocationId> unsuited;
  for (const auto& [id, events] : accessesIn(graph)) {
    std::set<std::uintptr_t> own;
    bool suits = events.size() < kMostAccessesOfSum;
    forEachUnordered(
        graph, std::span(events).first(suits ? events.size() : 0), [&](EventId one, EventId other) {
          if (!graph[one].writes && !graph[other].writes) return;
          suits &=
              isStore(one) && isStore(other) && trail.details[one].written == trail.details[other].written;
          own.insert({trail.surveyed[one].site, trail.surveyed[other].site});
        });
    suits ? sites.merge(own) : void(unsuited.insert(id));
  }
  std::set<LocationId> stored;
  for (const EventId write : graph.allWrites()) {
    if (!isStore(write) || !sites.contains(trail.surveyed[write].site)) continue;
    if (unsuited.contains(graph[write].location)) return {};
    stored.insert(graph[write].location);
  }
  for (const std::uintptr_t site : sites) results.learn(factOf({Pruning::EqualStores, site}));
  return stored;
}

void proposeSplits(Execution& execution, bool symmetric, const std::set<LocationId>& taken,
                   Results& results) {
  struct Use {
    std::set<std::uint64_t> writers;
    unsigned loads = 0;
    bool suits = true;
  };
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  std::map<LocationId, Use> uses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const Event& event = graph[id];
    if (!event.reads && !event.writes) continue;
    Use& use = uses[event.location];
    use.suits &= event.kind != OpKind::Update && trail.details[id].action == Action::Atomic;
    use.loads += event.reads ? 1 : 0;
    if (!event.writes) continue;
    use.writers.insert(trail.details[id].thread->pathHash);
    // Each writer has a copy of its own, which would tell symmetric threads apart.
    use.suits &= !symmetric || !execution.symmetry().hasPredecessor(*trail.details[id].thread);
    const EventId before = graph.writes(event.location)[event.rank - 1].event;
    use.suits &= before == 0 || graph[before].thread() == event.thread() ||
                 !graph.contains(graph.happensBefore(id), before);
  }
  for (const auto& [id, use] : uses) {
    const LocationView& location = execution.program().location(id);
    if (!use.suits || taken.contains(id) || location.size > sizeof(Value) ||
        !splittingPays(use.writers.size(), use.loads))
      continue;
    results.learn(factOf(
        {Pruning::ReadsFrom, location.address, location.size, {use.writers.begin(), use.writers.end()}}));
  }
}

std::set<LocationId> proposeSums(Execution& execution, Results& results) {
  std::set<LocationId> sums;
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  for (const auto& [id, events] : accessesIn(graph)) {
    const LocationView& location = execution.program().location(id);
    const auto fits = [&](EventId event) {
      return trail.surveyed[event].commutes || graph[event].kind == OpKind::Load;
    };
    if (events.size() >= kMostAccessesOfSum || !std::ranges::all_of(events, fits) ||
        location.address % 8 + location.size > 8)
      continue;
    bool pays = false;
    bool suits = true;
    forEachUnordered(graph, events, [&](EventId earlier, EventId later) {
      pays |= graph[earlier].writes && graph[later].writes;
      suits &= graph[earlier].writes == graph[later].writes;
    });
    if (!pays || !suits) continue;
    results.learn(factOf({Pruning::UnorderedAdditions, location.address, location.size}));
    sums.insert(id);
  }
  return sums;
}

}  // namespace heddle
