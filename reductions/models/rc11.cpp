// RC11 (Lahav, Vafeiadis, Kang, Hur, Dreyer, PLDI 2017) with the release sequences of C++20.
// The graph cannot hold a cycle of program order and reads-from, and the search keeps updates atomic,
// which leaves coherence and the acyclicity of psc. Plain accesses are not events, and so not in psc.
#include <algorithm>

#include "reductions/models/memory_model.hpp"

namespace heddle {
namespace {

bool accesses(const Event& event) { return event.reads || event.writes; }
bool sameLocation(const Event& a, const Event& b) {
  return accesses(a) && accesses(b) && a.location == b.location;
}

/// Orders the accesses of a location as the extended coherence order does.
std::uint32_t coherenceKey(const Graph& graph, const Event& event) {
  return event.writes ? 2 * event.rank : 2 * graph[event.source].rank + 1;
}

/// Whether an access of the location with at least this key happens before, or is, `id`.
bool seesFrom(const Graph& graph, EventId id, LocationId location, std::uint32_t key, bool writesOnly) {
  const Clock clock = graph.happensBefore(id);
  const auto writes = graph.writes(location);
  for (std::uint32_t rank = key / 2; rank < writes.size(); ++rank) {
    if (2 * rank >= key && graph.contains(clock, writes[rank].event)) return true;
    if (writesOnly) continue;
    for (EventId reader = writes[rank].latestReader; reader != 0; reader = graph[reader].earlierReader) {
      if (graph.contains(clock, reader)) return true;
    }
  }
  return false;
}

// Every write to a wait queue is an update, so they form one chain of reads-from.
std::uint32_t newestNotified(const Graph& graph, const Pending& pending) {
  EventId id = graph.last(pending.thread);
  while (id != 0 && !graph[id].updates()) id = graph[id].previous;
  std::uint32_t newest = 0;
  for (; id != 0; id = graph[id].source) {
    if (graph[id].action == Action::Notify)
      newest = std::max(newest, newestSeen(graph, graph.happensBefore(id), pending.location));
  }
  return newest;
}

class Rc11 final : public MemoryModel {
 public:
  std::uint32_t oldestVisible(const Graph& graph, const Pending& pending) override {
    if (pending.operation->fresh && !pending.operation->followsNotifications)
      return oldestInPorf(graph, pending);
    const EventId last = graph.last(pending.thread);
    std::uint32_t oldest = newestSeen(graph, graph.happensBefore(last), pending.location);
    if (pending.operation->followsNotifications) oldest = std::max(oldest, newestNotified(graph, pending));
    // A write reaches every thread in less time than `--patience`.
    for (const EventId standstill : graph.standstills()) {
      if (graph.contains(graph.porf(last), standstill))
        oldest = std::max(oldest, newestSeen(graph, graph.porf(standstill), pending.location));
    }
    return oldest;
  }

 private:
  bool hasFurtherAxioms(const Graph& graph, const Pending& /*pending*/) override {
    return !graph.seqCstEvents().empty();
  }

  // Every new edge of psc starts or ends at the last event, or starts at a fence that happens before it.
  bool lastEventIsConsistent(const Graph& graph) override {
    const auto all = graph.seqCstEvents();
    const std::span nodes(std::lower_bound(all.begin(), all.end(), horizonOfLast(graph)), all.end());
    return std::none_of(nodes.begin(), nodes.end(), [&](EventId id) {
      const bool fenceBefore =
          graph[id].kind == OpKind::Fence && graph.contains(graph.happensBefore(graph.size()), id);
      return (id == graph.size() || fenceBefore) && liesOnCycle(graph, nodes, id);
    });
  }

  bool liesOnCycle(const Graph& graph, std::span<const EventId> nodes, EventId start) {
    unreached_.assign(nodes.begin(), nodes.end());
    queue_.assign(1, start);
    while (!queue_.empty()) {
      const EventId from = queue_.back();
      queue_.pop_back();
      const auto reached = std::partition(unreached_.begin(), unreached_.end(),
                                          [&](EventId to) { return to == from || !psc(graph, from, to); });
      if (std::find(reached, unreached_.end(), start) != unreached_.end()) return true;
      queue_.insert(queue_.end(), reached, unreached_.end());
      unreached_.erase(reached, unreached_.end());
    }
    return false;
  }

  // With a fence at either end this takes all of happens-before, which adds only edges that close no new
  // cycle: one that synchronises directly can be joined with its neighbour on the cycle.
  static bool psc(const Graph& graph, EventId from, EventId to) {
    const Event& a = graph[from];
    const Event& b = graph[to];
    const bool ordered = graph.contains(graph.happensBefore(to), from);
    if (a.kind == OpKind::Fence) return ordered || coherenceAfterFence(graph, from, to);
    if (b.kind == OpKind::Fence) {
      return ordered || seesFrom(graph, to, a.location, coherenceKey(graph, a) + 1, true);
    }
    if (sameLocation(a, b)) return ordered || (b.writes && coherenceKey(graph, a) < coherenceKey(graph, b));
    return ordered && (a.thread() == b.thread() || orderedThroughOtherLocations(graph, from, to));
  }

  static bool coherenceAfterFence(const Graph& graph, EventId fence, EventId to) {
    const Event& b = graph[to];
    if (b.kind != OpKind::Fence && !b.writes) return false;
    for (EventId id = fence + 1; id <= graph.size(); ++id) {
      const Event& after = graph[id];
      if (!accesses(after) || !graph.contains(graph.happensBefore(id), fence)) continue;
      const std::uint32_t key = coherenceKey(graph, after);
      if (b.kind == OpKind::Fence ? seesFrom(graph, to, after.location, key + 1, false)
                                  : sameLocation(after, b) && key < coherenceKey(graph, b)) {
        return true;
      }
    }
    return false;
  }

  // sb|≠loc ; hb ; sb|≠loc
  static bool orderedThroughOtherLocations(const Graph& graph, EventId from, EventId to) {
    EventId before = graph[to].previous;
    while (sameLocation(graph[before], graph[to])) before = graph[before].previous;
    for (EventId after = graph.happensBefore(before)[graph[from].thread()]; after > from;
         after = graph[after].previous) {
      if (!sameLocation(graph[after], graph[from])) return true;
    }
    return false;
  }

  std::vector<EventId> unreached_;
  std::vector<EventId> queue_;
};

}  // namespace

std::unique_ptr<MemoryModel> makeRc11() { return std::make_unique<Rc11>(); }

}  // namespace heddle
