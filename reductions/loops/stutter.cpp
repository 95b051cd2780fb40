#include "reductions/loops/stutter.hpp"

#include <algorithm>
#include <bit>

namespace heddle {
namespace {

constexpr std::uint32_t kEventsBeforeCut = 3;
constexpr std::uint32_t kLapsBeforeLookingForCycle = 4;
constexpr int kMaxLookBack = 1000;

}  // namespace

// The iterations are in order of their ends, and a thread's own lie between its spawn and its last event.
const Iteration* Stutters::latest(const ThreadView& thread) const {
  auto after = std::ranges::upper_bound(iterations_, thread.epoch, {}, &Iteration::to);
  while (after != iterations_.begin() && trail_.graph[(--after)->to].threads > thread.id) {
    if (after->thread == &thread) return &*after;
  }
  return nullptr;
}

const Iteration* Stutters::findStopping(const ThreadView& thread) const {
  const auto last = std::ranges::lower_bound(iterations_, thread.epoch, {}, &Iteration::to);
  return last != iterations_.end() && last->to == thread.epoch && last->thread == &thread && last->stops
             ? &*last
             : nullptr;
}

const Iteration* Stutters::holding(EventId id) const {
  const ThreadView* thread = trail_.details[id].thread;
  if (thread == nullptr) return nullptr;
  const Iteration* found = nullptr;
  auto next = std::ranges::lower_bound(iterations_, id, {}, &Iteration::to);
  for (; next != iterations_.end() && next->to <= thread->epoch; ++next) {
    if (next->thread != thread) continue;
    if (next->from >= id) break;
    found = &*next;
  }
  return found;
}

bool Stutters::wasCutWithin(const ThreadView& thread, EventId events) const {
  const Iteration* iteration = latest(thread);
  return iteration != nullptr && iteration->isCut && trail_.graph.size() - iteration->to <= events;
}

// A store reads nothing, and other writes may yet be placed before it. So it is compared with the
// thread's own last write.
std::optional<Value> Stutters::valueBefore(EventId write) const {
  const Graph& graph = trail_.graph;
  if (graph[write].reads) return trail_.details[write].read;
  EventId id = graph[write].previous;
  for (int steps = 0; steps < kMaxLookBack && graph[id].kind != OpKind::Start;
       ++steps, id = graph[id].previous) {
    if (graph[id].writes && graph[id].location == graph[write].location) return trail_.details[id].written;
  }
  return std::nullopt;
}

bool Stutters::leavesMemoryAlone(Iteration& iteration) const {
  const Graph& graph = trail_.graph;
  bool alone = true;
  footprints_.clear();
  forEachEvent(iteration, [&](EventId id) {
    const Event& event = graph[id];
    const EventDetail& detail = trail_.details[id];
    iteration.chooses |= event.kind == OpKind::Choose;
    iteration.isVoluntary |=
        event.cause == Cause::Spurious || (detail.action == Action::Choice && event.decision.variant != 0);
    if (!event.writes) return;
    const std::optional<Value> before = valueBefore(id);
    alone = alone && before;
    auto footprint = std::ranges::find(footprints_, event.location, &Footprint::location);
    if (footprint == footprints_.end())
      footprint = footprints_.insert(footprint, {event.location, id, id, 0});
    footprint->firstWrite = id;
    footprint->change += detail.written - before.value_or(0);
    iteration.writes = true;
    iteration.changesValues |= detail.written != before || !event.reads;
  });
  // An iteration that lets go of a lock and takes it again lets others in. It is judged from a place in
  // the loop where the lock is not held. A wait is that place, in effect, as it begins by letting go.
  EventId first = iteration.to;
  forEachEvent(iteration, [&](EventId id) { first = id; });
  const auto letsGo = [&](const Footprint& footprint) {
    const Event& opening = graph[footprint.firstWrite];
    const Event& closing = graph[footprint.lastWrite];
    const Event& before = graph[opening.previous];
    const EventId begins = before.action == Action::Wait ? before.previous : opening.previous;
    return footprint.firstWrite != footprint.lastWrite && opening.order == Order::Release &&
           closing.updates() && !(trail_.details[first].action == Action::Patience && begins == first);
  };
  const auto storesThenTakes = [&](const Footprint& footprint) {
    return !graph[footprint.firstWrite].reads && graph[footprint.lastWrite].reads;
  };
  return alone && std::ranges::none_of(footprints_, [&](const Footprint& footprint) {
           return footprint.change != 0 || letsGo(footprint) || storesThenTakes(footprint);
         });
}

// Another thread's patient time-out follows what the iteration had read by then, so no write can revisit
// that.
bool Stutters::spansStandstill(const Iteration& iteration) const {
  const Graph& graph = trail_.graph;
  if (graph.standstills().empty()) return false;
  EventId first = iteration.to;
  forEachEvent(iteration, [&](EventId id) { first = id; });
  return std::any_of(std::ranges::upper_bound(graph.standstills(), first), graph.standstills().end(),
                     [&](EventId id) { return graph[id].thread() != iteration.thread->id; });
}

void Stutters::judge(const ThreadView& thread) {
  const Repeat& repeat = thread.repeat;
  const bool goesOn =
      repeat.inEndlessStep || (repeat.laps >= kLapsBeforeLookingForCycle && std::has_single_bit(repeat.laps));
  if (goesOn && !sawLockCycle() && trail_.program.hasLockCycle()) lockCycleAt_ = trail_.graph.size();
  const bool mayBeBusy = sawLockCycle() || busySites.contains(repeat.site);
  const bool cut = sawLockCycle() || (cutSites.contains(repeat.site) &&
                                      (repeat.laps >= lapsBeforeCut || repeat.inEndlessStep) &&
                                      (mayBeBusy || repeat.hasIdled(kEventsBeforeCut)));
  const bool sameState = repeat.sameState && settings_.enables(Pruning::Stutter);
  if (!sameState && !cut) return;
  const Iteration* previous = latest(thread);
  if (previous != nullptr && repeat.since < previous->to && !previous->stops) return;

  Iteration iteration{
      .thread = &thread, .from = repeat.since, .to = thread.epoch, .wrotePlain = repeat.wrotePlain};
  const bool stuttered = leavesMemoryAlone(iteration) && sameState && !spansStandstill(iteration);
  if (!stuttered && !cut) return;
  if (!mayBeBusy && !repeat.inEndlessStep && (!stuttered || repeat.byConfiguredBackOff)) {
    if (slowPaths.liesAhead(repeat)) return;
    slowPaths.noteStopped(thread, trail_);
  }
  iteration.isCut = !stuttered;
  iteration.changesValues |= iteration.wrotePlain && iteration.writes;
  if (previous != nullptr && previous->to == iteration.from) iteration.retries = previous->retries + 1;
  iteration.stops = iteration.isCut || !iteration.changesValues || iteration.retries >= allowedRetries;
  iterations_.push_back(iteration);
  trail_.program.view().pruningUses.count(stuttered ? Pruning::Stutter : Pruning::IdleLoops);
}

bool Stutters::isCurrent(const Iteration& iteration) const {
  if (trail_.program.status().conflicted && trail_.program.wasRacedSince(*iteration.thread, iteration.from))
    return false;
  const Graph& graph = trail_.graph;
  bool current = true;
  forEachEvent(iteration, [&](EventId id) {
    const Event& event = graph[id];
    if (!current || (!event.reads && !event.writes)) return;
    std::uint32_t rank = (event.reads ? graph[event.source] : event).rank;
    current = isCurrentAt(event, rank, trail_.details[id].read);
    // A blind failure stands for those on the alike writes too.
    for (; !current && event.failsBlindly() && rank < graph.reach(id); ++rank)
      current = isCurrentAt(event, rank + 1, graph.writes(event.location)[rank + 1].value);
  });
  return current;
}

// Another spinner's iteration has no lasting effect, so a value from the middle of it is gone.
bool Stutters::isCurrentAt(const Event& event, std::uint32_t rank, Value read) const {
  const auto writes = trail_.graph.writes(event.location);
  const EventId source = writes[rank].event;
  if (event.reads && trail_.graph[source].thread() != event.thread() && holding(source) != nullptr &&
      read != writes.back().value)
    return false;
  return std::ranges::all_of(writes.subspan(rank + 1), [&](const Write& write) {
    const Iteration* other = holding(write.event);
    return other != nullptr && other->stops && other->to == other->thread->epoch;
  });
}

bool Stutters::writesTo(const Iteration& iteration, LocationId location) const {
  bool found = false;
  forEachEvent(iteration, [&](EventId id) {
    found |= trail_.graph[id].writes && trail_.graph[id].location == location;
  });
  return found;
}

// A read that was not added maximally, or whose write has revisited another, is never revisited or deleted.
bool Stutters::isBlockedForGood(const Iteration& iteration) const {
  if (iteration.changesValues || iteration.isCut) return false;
  for (EventId id = iteration.to; id > iteration.from; id = trail_.graph[id].previous) {
    const Event& event = trail_.graph[id];
    if (event.reads) return event.isFinal();
  }
  return false;
}

// A blocking operation that comes in between merely waited its turn, unless the lock guards plain data
// that the iteration changed.
bool Stutters::isObserved(const Iteration& iteration, const std::set<const Iteration*>& needed) const {
  const Graph& graph = trail_.graph;
  const auto counts = [&](EventId id) {
    const EventDetail& detail = trail_.details[id];
    const bool takesTurns = detail.blocking || detail.action == Action::Unlock;
    if (detail.thread == iteration.thread || (takesTurns && !iteration.wrotePlain)) return false;
    const Iteration* other = holding(id);
    return other == nullptr || other->isCut || needed.contains(other);
  };
  const auto isRead = [&](const Write& write) {
    EventId reader = write.latestReader;
    while (reader != 0 && !counts(reader)) reader = graph[reader].earlierReader;
    return reader != 0;
  };
  const auto isOwn = [&](const Write& write) {
    return trail_.details[write.event].thread == iteration.thread;
  };
  Iteration scratch = iteration;
  leavesMemoryAlone(scratch);
  return std::ranges::any_of(footprints_, [&](const Footprint& footprint) {
    const auto writes = graph.writes(footprint.location);
    std::uint32_t from = graph[footprint.firstWrite].rank;
    const std::uint32_t last = graph[footprint.lastWrite].rank;
    if (std::ranges::any_of(writes.subspan(from, last - from), isRead)) return true;
    const bool lasts = last + 1 == writes.size() || isRead(writes[last]) || isOwn(writes[last + 1]) ||
                       graph[writes[last + 1].event].reads;
    // A store restores the thread's own last value, and so wipes out whatever was written since.
    while (!graph[footprint.firstWrite].reads && from > 1 && !isOwn(writes[from - 1])) --from;
    return lasts && std::ranges::any_of(writes.subspan(from, last - from),
                                        [&](const Write& write) { return counts(write.event); });
  });
}

const Iteration* Stutters::neededRetry() const {
  const auto isCandidate = [](const Iteration& iteration) {
    return iteration.changesValues && !iteration.isCut;
  };
  if (std::ranges::none_of(iterations_, isCandidate)) return nullptr;
  std::set<const Iteration*> needed;
  for (std::size_t before = 1; before != needed.size();) {
    before = needed.size();
    for (const Iteration& iteration : iterations_) {
      if (isCandidate(iteration) && isObserved(iteration, needed)) needed.insert(&iteration);
    }
  }
  for (const Iteration* iteration : needed) {
    if (!iteration->stops) continue;
    const Iteration* retry = iteration;
    while (needed.contains(retry) && retry->retries != 0) retry = holding(retry->from);
    if (needed.contains(retry)) return iteration;
  }
  return nullptr;
}

}  // namespace heddle
