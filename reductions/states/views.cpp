#include "reductions/states/views.hpp"

#include <algorithm>

namespace heddle::states {
namespace {

/// A loop that keeps writing, beside a reader that waits for something else, has no end of messages.
constexpr std::uint32_t kMaxAge = 64;

}  // namespace

bool Views::isSilent(EventId id) const {
  const Event& event = graph_[id];
  const EventDetail& detail = execution_.trail().details[id];
  return id != 0 && detail.read == detail.written && event.updates() && !releases(event.order) &&
         event.releaseFence == 0 && !covered_.coarse && covered_.readers.contains(event.location);
}

std::uint32_t Views::ageOf(LocationId location, std::uint32_t rank) const {
  const auto newer = graph_.writes(location).subspan(rank + 1);
  if (covered_.coarse) return newer.empty() ? 0 : 1;
  return static_cast<std::uint32_t>(
      std::ranges::count_if(newer, [&](const Write& write) { return !isSilent(write.event); }));
}

// Of the writes that share a message, the last is the one that nothing has taken.
std::optional<std::uint32_t> Views::rankOf(LocationId location, std::uint32_t age) const {
  std::uint32_t rank = graph_.newest(location);
  for (; age > 0 && rank > 0; --rank) age -= isSilent(graph_.writes(location)[rank].event) ? 0 : 1;
  return age == 0 ? std::optional(rank) : std::nullopt;
}

std::uint32_t Views::ageSeenBy(Clock clock, LocationId location, std::uint32_t oldest) const {
  std::uint32_t age = 0;
  for (const Write* write = &graph_.writes(location).back(); age < oldest; --write) {
    if (graph_.contains(clock, write->event)) break;
    for (EventId reader = write->latestReader; reader != 0; reader = graph_[reader].earlierReader) {
      if (graph_.contains(clock, reader)) return age;
    }
    age += isSilent(write->event) ? 0 : 1;
  }
  return age;
}

bool Views::isQueueOf(LocationId queue, LocationId location) const {
  const Program& program = execution_.program();
  return program.location(queue).address == (program.location(location).address | kVirtualBit);
}

std::uint32_t Views::ageNotified(LocationId location, std::uint32_t oldest) const {
  for (LocationId queue = 1; queue < graph_.locations(); ++queue) {
    if (graph_.newest(queue) == 0 || queue == location || !isQueueOf(queue, location)) continue;
    for (const Write& write : graph_.writes(queue)) {
      if (graph_[write.event].action == Action::Notify)
        oldest = ageSeenBy(graph_.happensBefore(write.event), location, oldest);
    }
  }
  return oldest;
}

std::uint32_t Views::oldestVisible(const Pending& pending) const {
  const Operation& operation = *pending.operation;
  if (!operation.accessesMemory() || operation.blocking) return 0;
  const auto readers = covered_.readers.find(pending.location);
  if (readers == covered_.readers.end() || !readers->second.contains(pending.thread)) return 0;
  const EventId last = graph_.last(pending.thread);
  const std::uint32_t oldest = ageSeenBy(graph_.happensBefore(last), pending.location, kMaxAge + 1);
  const bool holdsQueue = operation.fresh && operation.continuesStep && graph_[last].updates() &&
                          isQueueOf(graph_[last].location, pending.location);
  return holdsQueue ? ageNotified(pending.location, oldest) : oldest;
}

bool Views::coverIfStale(const ThreadView& thread) {
  const Operation& operation = *thread.pending;
  if (empty() || covered_.coarse ||
      (operation.kind != OpKind::Load && operation.action != Action::CompareExchange))
    return false;
  const Pending pending = execution_.pending(thread);
  const std::uint32_t chain = execution_.program().callChainOf(thread);
  if (execution_.semantics().model.oldestVisible(graph_, pending) < graph_.newest(pending.location))
    staleChains_.insert(chain);
  return staleChains_.contains(chain) && covered_.readers[pending.location].insert(thread.id).second;
}

void Views::addMoves(const ThreadView& thread, Site site, std::vector<Decision>& moves) const {
  const Pending pending = execution_.pending(thread);
  Decision decision = execution_.newest(pending);
  const std::uint32_t oldest = empty() || covered_.coarse ? 0 : oldestVisible(pending);
  for (std::uint32_t age = 0; age <= oldest; ++age) {
    if (age > 0) decision.source = *rankOf(pending.location, age);
    forEachVariant(graph_, execution_.semantics(), pending, decision.source,
                   [&](std::uint32_t variant, const Outcome& outcome) {
                     decision.variant = variant;
                     if (age == 0 || outcome.effect != Effect::Writes ||
                         !isTaken(graph_, pending.location, decision.source))
                       moves.push_back(decision);
                   });
  }
  if (isCoarse()) covered_.coarse->addMoves(execution_, thread, site, moves);
}

// A reader that has yet to start gets its view from any of the others.
std::uint32_t Views::oldestNeeded(LocationId location, const std::set<ThreadId>& readers) const {
  if (location >= graph_.locations() || execution_.program().isFreed(location)) return 0;
  const bool awaitsReader = *readers.rbegin() >= graph_.threads();
  std::uint32_t oldest = 0;
  for (const ThreadView* thread : execution_.threads()) {
    if (thread->live() && (awaitsReader || readers.contains(thread->id)))
      oldest =
          std::max(oldest, ageSeenBy(graph_.happensBefore(graph_.last(thread->id)), location, kMaxAge + 1));
  }
  return oldest;
}

std::uint32_t Views::oldestKept(LocationId location) const {
  const auto readers = covered_.readers.find(location);
  return readers == covered_.readers.end() ? 0 : oldestNeeded(location, readers->second);
}

std::uint32_t Views::ageAcquirable(ThreadId thread, LocationId location, std::uint32_t oldest) const {
  for (const Event* event = &graph_[graph_.last(thread)];
       oldest != 0 && event->kind != OpKind::Start && event->thread() == thread;
       event = &graph_[event->previous]) {
    if (event->kind == OpKind::Fence && acquires(event->order)) break;
    if (event->reads && !acquires(event->order) && graph_[event->source].releasedRow != 0)
      oldest = ageSeenBy(graph_.released(event->source), location, oldest);
  }
  return oldest;
}

void Views::addThreadViews(Fingerprint& print, LocationId location, std::uint32_t oldest) const {
  for (const ThreadView* thread : execution_.threads()) {
    const EventId last = graph_.last(thread->id);
    const auto hasJoined = [&](const ThreadView* other) {
      return other != thread && graph_.contains(graph_.happensBefore(graph_.last(other->id)), last);
    };
    if (!thread->live() && std::ranges::any_of(execution_.threads(), hasJoined)) continue;
    const std::uint32_t seen = ageSeenBy(graph_.happensBefore(last), location, oldest);
    print.add(std::uint64_t{thread->id} << 32 | seen);
    if (!covered_.hasFences || thread->status != Status::Ready) continue;
    print.add(ageSeenBy(graph_.happensBefore(graph_[last].releaseFence), location, oldest));
    print.add(ageAcquirable(thread->id, location, seen));
  }
}

bool Views::addTo(Fingerprint& print) const {
  if (covered_.coarse) return covered_.coarse->addTo(execution_, print), true;
  std::map<LocationId, std::uint32_t> kept;
  for (const auto& [location, readers] : covered_.readers) {
    const std::uint32_t oldest = oldestNeeded(location, readers);
    if (oldest > kMaxAge) return false;
    if (oldest > 0) kept.emplace(location, oldest);
  }
  for (const ThreadView* thread : execution_.threads()) {
    if (covered_.hasFences && thread->status == Status::Ready)
      print.add(graph_[graph_.last(thread->id)].releaseFence != 0);
  }
  const auto addReleased = [&](LocationId location, std::uint32_t age, EventId write) {
    for (const auto& [viewed, oldest] : kept) {
      const std::uint32_t seen = ageSeenBy(graph_.released(write), viewed, oldest);
      if (seen < oldest) print.add(std::uint64_t{location} << 32 | viewed).add(age << 16 | seen);
    }
  };
  for (const auto& [location, oldest] : kept) {
    print.add(std::uint64_t{location} << 32 | oldest);
    print.add(ageNotified(location, oldest));
    addThreadViews(print, location, oldest);
    for (std::uint32_t age = 1; age <= oldest; ++age) {
      const std::uint32_t rank = *rankOf(location, age);
      print.add(graph_.writes(location)[rank].value).add(isTaken(graph_, location, rank));
      addReleased(location, age, graph_.writes(location)[rank].event);
    }
  }
  for (LocationId location = 1; !kept.empty() && location < graph_.locations(); ++location) {
    const EventId newest = graph_.writes(location).back().event;
    if (graph_[newest].releasedRow != 0 && !execution_.program().isFreed(location))
      addReleased(location, 0, newest);
  }
  return true;
}

bool isConsistent(Execution& execution) {
  const Plan plan = execution.trail().plan();
  execution.restart();
  MemoryModel& model = execution.semantics().model;
  for (const Decision& decision : plan) {
    const Pending pending = execution.expect(decision);
    Graph& graph = execution.graph();
    if (pending.operation->accessesMemory()) {
      const Outcome outcome =
          pending.operation->outcome(valueAt(graph, pending, decision.source), decision.variant);
      if (decision.source < model.oldestVisible(graph, pending) ||
          !fits(graph, model, pending, decision.source, outcome))
        return false;
    }
    execution.run(pending, decision);
  }
  return true;
}

}  // namespace heddle::states
