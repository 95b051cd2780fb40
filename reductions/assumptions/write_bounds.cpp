#include "reductions/assumptions/write_bounds.hpp"

#include <algorithm>

namespace heddle {
namespace {

// A step runs alone before the first spawn, and after every other thread has ended.
bool hasCompany(ThreadId thread, EventId step, const Trail& trail) {
  const Graph& graph = trail.graph;
  return std::ranges::any_of(
      trail.program.threads().first(graph[step].threads), [&](const ThreadView* other) {
        return other->id != thread && (other->status != Status::Finished ||
                                       !graph.contains(graph.happensBefore(step), other->epoch));
      });
}

// One that has revisited a read is never deleted, and so neither is any before it in modification order.
bool hasRevisited(const Write& write, const Graph& graph) {
  return (graph[write.event].decision.flags & Decision::kPinned) != 0;
}

// A revisit would have to keep a later write that has revisited, and beside that the read is not maximal.
bool isOvertakenForGood(EventId read, const Graph& graph) {
  const auto later = graph.writes(graph[read].location).subspan(graph.reach(read) + 1);
  return graph[read].notMoMaximal ||
         std::ranges::any_of(later, [&](const Write& write) { return hasRevisited(write, graph); });
}

}  // namespace

const WriteBounds::Bound& WriteBounds::boundOf(LocationId location, const Program& program) const {
  while (byLocation_.size() <= location) {
    const auto bound = bounds.find(program.location(static_cast<LocationId>(byLocation_.size())).address);
    byLocation_.push_back(bound == bounds.end() ? Bound{} : bound->second);
  }
  return byLocation_[location];
}

bool WriteBounds::mayCauseAba(EventId write, const Trail& trail) {
  const Event& event = trail.graph[write];
  const auto earlier = trail.graph.writes(event.location).first(event.rank);
  return (!event.reads || std::ranges::count(earlier, trail.details[write].written, &Write::value) != 0) &&
         hasCompany(event.thread(), write, trail);
}

// No read is pruned before its location's first write, so what initialises it is harmless.
bool WriteBounds::isOverwrittenAfter(EventId write, const Trail& trail) {
  const LocationView& at = trail.program.location(trail.graph[write].location);
  return trail.program.isOverwritten({at.address, at.address + at.size},
                                     [write, &trail](ThreadId thread, EventId step) {
                                       return step >= write && hasCompany(thread, step, trail);
                                     });
}

std::vector<std::uintptr_t> WriteBounds::brokenIn(const Trail& trail) const {
  std::vector<std::uintptr_t> broken;
  for (const EventId id : trail.graph.allWrites()) {
    const Event& write = trail.graph[id];
    const Bound& bound = boundOf(write.location, trail.program);
    if (bound == Bound{}) continue;
    if (write.rank > bound.mostWrites || (bound.hasDistinctValues && mayCauseAba(id, trail)) ||
        (write.rank == 1 && isOverwrittenAfter(id, trail)))
      broken.push_back(trail.program.location(write.location).address);
  }
  return broken;
}

std::vector<std::uintptr_t> WriteBounds::overwrittenBeforeJoin(const ThreadView& joiner,
                                                               const Trail& trail) const {
  const Graph& graph = trail.graph;
  const Clock known = graph.happensBefore(joiner.epoch);
  const Clock learnt = graph.happensBefore(graph.last(static_cast<ThreadId>(joiner.pending->operand)));
  const auto remains = [&](const ThreadView* other) {
    return other != &joiner && (other->status != Status::Finished || !(graph.contains(known, other->epoch) ||
                                                                       graph.contains(learnt, other->epoch)));
  };
  std::vector<std::uintptr_t> overwritten;
  if (std::ranges::any_of(trail.program.threads(), remains)) return overwritten;
  for (const EventId id : graph.allWrites()) {
    if (graph[id].rank == 1 && boundOf(graph[id].location, trail.program) != Bound{} &&
        isOverwrittenAfter(id, trail))
      overwritten.push_back(trail.program.location(graph[id].location).address);
  }
  return overwritten;
}

bool WriteBounds::anyWriteFollowsReader(const Trail& trail) const {
  const Graph& graph = trail.graph;
  for (EventId start = 1; start <= graph.size(); ++start) {
    if (graph[start].kind != OpKind::Start || !isReader(*trail.details[start].thread)) continue;
    const auto follows = [&](EventId write) {
      return graph.contains(graph.porf(write), start) && hasCompany(graph[write].thread(), write, trail);
    };
    if (std::ranges::any_of(graph.allWrites(), follows)) return true;
  }
  return false;
}

// Either its location has had all its writes, and they stay. Or it is an exchange that has failed, whose
// value has gone for good, and the thread will not know what it found instead.
bool WriteBounds::isBeyondRescue(EventId read, bool isLast, const Trail& trail) const {
  const Graph& graph = trail.graph;
  const Event& event = graph[read];
  const Bound& bound = boundOf(event.location, trail.program);
  const auto writes = graph.writes(event.location);
  if (graph.newest(event.location) >= std::max(bound.mostWrites, 1U) &&
      (graph[writes.back().event].decision.stamp < event.decision.stamp ||
       hasRevisited(writes.back(), graph)))
    return true;
  return isLast && bound.hasDistinctValues && trail.details[read].failsForGood;
}

// A revisit of another thread's read deletes all that has a higher stamp, so none may lie in between.
EventId WriteBounds::findDoomingRead(const Iteration& iteration, const Trail& trail,
                                     bool usesSymmetry) const {
  const Graph& graph = trail.graph;
  if (bounds.empty() || iteration.writes || iteration.isCut) return 0;
  for (EventId id = iteration.to; id > iteration.from; id = graph[id].previous) {
    const Event& event = graph[id];
    const Event& previous = graph[event.previous];
    if (event.reads && isOvertakenForGood(id, graph))
      return usesSymmetry && previous.kind == OpKind::Start && !isReader(*iteration.thread) ? 0 : id;
    if (previous.decision.stamp + 1 != event.decision.stamp ||
        (event.reads && !isBeyondRescue(id, id == iteration.to, trail)))
      return 0;
  }
  return 0;
}

}  // namespace heddle
