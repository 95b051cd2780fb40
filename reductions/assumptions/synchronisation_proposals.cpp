#include <algorithm>

#include "reductions/assumptions/proposals.hpp"

namespace heddle {
namespace {

/// Bounds the comparisons of a lock's accesses.
constexpr std::size_t kMostAccessesOfSections = 4096;

/// Each thread's first event.
std::vector<EventId> startsIn(const Graph& graph) {
  std::vector<EventId> starts(graph.threads());
  for (EventId id = graph.size(); id > 0; --id) starts[graph[id].thread()] = id;
  return starts;
}

/// Whether only a lock or an atomic can have ordered the two events, and no spawn or join.
bool mayOverlap(const Graph& graph, std::span<const EventId> starts, EventId one, EventId other) {
  const auto [earlier, later] = std::minmax(one, other);
  const ThreadId first = graph[earlier].thread();
  const ThreadId second = graph[later].thread();
  return first != second && !graph.contains(graph.happensBefore(starts[second]), earlier) &&
         !graph.contains(graph.happensBefore(later), graph.last(first));
}

bool isWorthSplitting(const Graph& graph, std::span<const EventId> starts, std::span<const EventId> events) {
  return events.size() <= kMostUsesOfSplit &&
         std::ranges::adjacent_find(events, [&](EventId one, EventId next) {
           return mayOverlap(graph, starts, one, next);
         }) != events.end();
}

/// Whether each of the thread's increments is taken back before any observer of the count.
bool hasOnlyPairs(const Trail& trail, std::span<const EventId> events, ThreadId thread) {
  const Graph& graph = trail.graph;
  std::size_t open = 0;
  EventId latest = 0;
  bool isObserved = false;
  for (const EventId id : events) {
    const EventDetail& detail = trail.details[id];
    const SurveyedEvent& surveyed = trail.surveyed[id];
    const bool opens = surveyed.commutes && detail.written == detail.read + 1 && isHeldCount(detail.read);
    const bool closes = surveyed.onlyTestsForOne && detail.written + 1 == detail.read && open != 0;
    if (graph[id].thread() == thread && (opens || closes)) {
      if (isObserved) return false;
      open += opens ? 1 : -1;
      latest = id;
    } else if (!opens && !(surveyed.onlyTestsForOne && detail.read > 1 && isHeldCount(detail.written))) {
      isObserved = true;
      if (open != 0 || (latest != 0 && graph.porf(id)[thread] <= latest)) return false;
    }
  }
  return latest != 0 && open == 0;
}

/// The events of a lock's sections, if they are all that is done to it and have nothing else among them.
std::set<EventId> eventsOfSections(const Trail& trail, std::span<const EventId> events) {
  const Graph& graph = trail.graph;
  const std::uintptr_t lock = trail.program.location(graph[events[0]].location).address;
  const auto isOnLock = [&](EventId id) {
    return (graph[id].reads || graph[id].writes) &&
           (trail.program.location(graph[id].location).address & ~kVirtualBit) == lock;
  };
  std::set<EventId> inside;
  std::map<ThreadId, int> depths;
  for (const EventId id : events) {
    const EventDetail& detail = trail.details[id];
    int& depth = depths[graph[id].thread()];
    for (EventId before = id; depth != 0 && !inside.contains(before = graph[before].previous);) {
      if (!isOnLock(before)) return {};
      inside.insert(before);
    }
    const bool locks =
        detail.blocking && (detail.action == Action::Lock || detail.action == Action::LockShared);
    if (!locks && detail.action != Action::Unlock) return {};
    depth += locks ? 1 : -1;
    if (depth != 0) inside.insert(id);
  }
  return inside;
}

bool haveConflict(const Execution& execution, std::span<const EventId> starts,
                  const std::set<EventId>& steps) {
  std::vector<Symmetry::LoggedAccess> accesses;
  std::ranges::copy_if(execution.symmetry().accesses(), std::back_inserter(accesses),
                       [&](const auto& logged) { return steps.contains(logged.epoch); });
  if (accesses.size() > kMostAccessesOfSections) return true;
  std::ranges::sort(accesses, {}, [](const auto& logged) { return logged.access.address; });
  for (auto one = accesses.begin(); one != accesses.end(); ++one) {
    for (auto other = one + 1;
         other != accesses.end() && other->access.address < one->access.address + one->access.size; ++other) {
      if ((one->access.writes || other->access.writes) &&
          mayOverlap(execution.trail().graph, starts, one->epoch, other->epoch))
        return true;
    }
  }
  return false;
}

}  // namespace

void proposePairedCounts(Execution& execution, const std::set<LocationId>& taken, Results& results) {
  const Trail& trail = execution.trail();
  const std::vector<EventId> starts = startsIn(trail.graph);
  for (const auto& [id, events] : accessesIn(trail.graph)) {
    const LocationView& location = execution.program().location(id);
    if (taken.contains(id) || location.size < 4 || !isWorthSplitting(trail.graph, starts, events)) continue;
    std::set<ThreadId> adders;
    for (const EventId event : events) {
      if (trail.surveyed[event].commutes) adders.insert(trail.graph[event].thread());
    }
    SplitLocation count{Pruning::PairedCounts, location.address, location.size};
    for (const ThreadId thread : adders) {
      if (hasOnlyPairs(trail, events, thread)) count.threads.push_back(execution.thread(thread).pathHash);
    }
    if (!count.threads.empty()) results.learn(factOf(count));
  }
}

void proposeCommutingSections(Execution& execution, Results& results) {
  const Trail& trail = execution.trail();
  const std::vector<EventId> starts = startsIn(trail.graph);
  for (const auto& [id, events] : accessesIn(trail.graph)) {
    const LocationView& location = execution.program().location(id);
    if (isVirtual(location.address) || !isWorthSplitting(trail.graph, starts, events)) continue;
    if (const std::set<EventId> steps = eventsOfSections(trail, events);
        !steps.empty() && !haveConflict(execution, starts, steps))
      results.learn(factOf({Pruning::CommutingSections, location.address, location.size}));
  }
}

// Turns tell symmetric threads apart. If all of those take turns, that saves at least as much.
bool proposeOrderedArrivals(Execution& execution, bool symmetric, Results& results) {
  const Trail& trail = execution.trail();
  const auto isSymmetric = [&](ThreadId thread) {
    return symmetric && execution.symmetry().hasPredecessor(execution.thread(thread));
  };
  const auto allSymmetric = std::ranges::count_if(execution.threads(), isSymmetric, &ThreadView::id);
  bool replacesSymmetry = false;
  for (const auto& [id, events] : accessesIn(trail.graph)) {
    const std::uint32_t party = trail.surveyed[events[0]].party;
    std::set<ThreadId> threads;
    // The last to arrive at a standard barrier goes on to load and store its count.
    const auto fits = [&](EventId event) {
      threads.insert(trail.graph[event].thread());
      return trail.graph[event].kind != OpKind::Update || trail.surveyed[event].party == party;
    };
    if (party < 2 || events.size() > kMostUsesOfSplit || !std::ranges::all_of(events, fits) ||
        threads.size() != party)
      continue;
    const auto ownSymmetric = std::ranges::count_if(threads, isSymmetric);
    if (ownSymmetric != 0 && ownSymmetric != allSymmetric) continue;
    const LocationView& location = execution.program().location(id);
    SplitLocation barrier{Pruning::OrderedArrivals, location.address, location.size};
    for (const ThreadId thread : threads) barrier.threads.push_back(execution.thread(thread).pathHash);
    results.learn(factOf(barrier));
    replacesSymmetry |= ownSymmetric != 0;
  }
  return replacesSymmetry;
}

}  // namespace heddle
