#include "reductions/loops/awaits.hpp"

namespace heddle {
namespace {

/// How many yields or sleeps may lie between a read and the end of the iteration that it decides.
constexpr int kMaxYields = 4;

}  // namespace

bool Awaits::tryOut(const Pending& pending, const Decision& decision, bool wasRevisited) {
  const Graph& graph = execution_.graph();
  const ThreadView& thread = execution_.thread(pending.thread);
  const std::uint64_t key = cache_.keyOf(thread);
  stalePath_.run(pending, decision, true);
  const EventId id = execution_.size();
  const bool isFinal = graph[id].isFinal();
  if (!graph[id].reads || !(isFinal || wasRevisited)) return true;

  runYields(thread);
  const Iteration* iteration = execution_.view().faults.empty() ? execution_.stopping(thread) : nullptr;
  const bool blocked = iteration != nullptr && isBlockedForGood(*iteration);
  if (blocked && isFinal) {
    if (!touchesPlainMemory(*iteration, id) && graph[id].previous == iteration->from &&
        decision.variant == 0) {
      cache_.watch(thread);
      if (key != 0) cache_.remember(key, execution_.trail().details[id].read);
    }
    if (id == workList_.plan().size() && !wasRevisited) dropEqualReads(*iteration, id);
    return false;
  }
  if (iteration != nullptr && !blocked && execution_.uses(Pruning::DeferredReads) &&
      execution_.deferredReads().suits(*iteration, execution_.trail())) {
    deferRevisitedRead(*iteration, id);
  } else {
    execution_.returnTo(id);
  }
  return true;
}

// What a clock reads depends on the causal past, and so on the source.
void Awaits::dropEqualReads(const Iteration& iteration, EventId id) {
  const Event& read = execution_.graph()[id];
  const auto isOrdinary = [&](const Decision& each) {
    return each.thread == read.thread() && each.flags == 0 && each.variant == 0;
  };
  if (!execution_.uses(Pruning::StutterCache) || execution_.view().hasReadClock || read.writes ||
      read.order != Order::Relaxed || !isOrdinary(read.decision) || !isBeyondRevisits(iteration))
    return;
  const auto writes = execution_.graph().writes(read.location);
  workList_.dropSiblings([&](const Decision& other) {
    const bool isEqual = isOrdinary(other) && other.source + 1 < writes.size() &&
                         writes[other.source].value == execution_.trail().details[id].read;
    if (isEqual) execution_.countUse(Pruning::StutterCache);
    return isEqual;
  });
}

void Awaits::runYields(const ThreadView& thread) {
  for (int count = 0; count < kMaxYields && thread.status == Status::Ready &&
                      thread.pending->action == Action::Yield && execution_.stopping(thread) == nullptr;
       ++count) {
    const Pending pending = execution_.pending(thread);
    stalePath_.run(pending, execution_.newest(pending), false);
  }
}

void Awaits::deferRevisitedRead(Iteration iteration, EventId read) {
  Decision marker = workList_.plan().back();
  marker.source = 0;
  marker.flags = Decision::kDeferral;
  takeBack(iteration, read);
  workList_.plan().push_back(marker);
  execution_.run(marker);
  execution_.countUse(Pruning::DeferredReads);
}

// A read that is left out would not be checked against plain accesses, nor against writes that are no events.
std::uint64_t Awaits::keyOf(const ThreadView& thread) const {
  const std::uint64_t key = cache_.keyOf(thread);
  const bool usable =
      key != 0 && execution_.uses(Pruning::StutterCache) && !execution_.splitsLocations() &&
      execution_.graph().threads() <= Clock::kDenseThreads &&
      !execution_.program().mayRace(thread, execution_.graph().happensBefore(thread.epoch).words());
  return usable ? key : 0;
}

bool Awaits::parksUntried(const ThreadView& thread, std::uint64_t key) {
  if (!picker_.mayPark(thread) ||
      !cache_.stutters(key, execution_.graph().writes(thread.location).back().value))
    return false;
  picker_.park(thread, thread.location, execution_.size());
  execution_.countUse(Pruning::StutterCache);
  return true;
}

void Awaits::dropStutteringReads(const ThreadView& thread, std::uint64_t key, std::size_t first) {
  const auto writes = execution_.graph().writes(thread.location);
  workList_.dropFrom(first, [&](const Decision& read) {
    return read.source + 1 < writes.size() && read.variant == 0 &&
           cache_.stutters(key, writes[read.source].value);
  });
}

bool Awaits::touchesPlainMemory(const Iteration& iteration, EventId from) const {
  const Trail& trail = execution_.trail();
  for (EventId id = iteration.to; id >= from; id = trail.graph[id].previous) {
    if (trail.details[id].touchesPlainMemory) return true;
  }
  return false;
}

bool Awaits::isBeyondRevisits(const Iteration& iteration) const {
  return stalePath_.showsNothing(iteration) && execution_.uses(Pruning::BlockedIterations) &&
         execution_.stutters().isBlockedForGood(iteration);
}

bool Awaits::isBlockedForGood(const Iteration& iteration) const {
  if (isBeyondRevisits(iteration)) return execution_.countUse(Pruning::BlockedIterations), true;
  const EventId dooming = execution_.writeBounds().findDoomingRead(
      iteration, execution_.trail(), execution_.symmetryUse() == SymmetryUse::Used);
  if (dooming == 0 || (!stalePath_.showsNothing(iteration) && touchesPlainMemory(iteration, dooming)))
    return false;
  return execution_.countUse(Pruning::WriteBounds), true;
}

void Awaits::parkIfFresh(Iteration iteration, EventId planned) {
  if (!execution_.uses(Pruning::Parking) || !picker_.mayPark(*iteration.thread)) return;
  const Graph& graph = execution_.graph();
  EventId first = iteration.to + 1;
  bool fresh = true;
  execution_.stutters().forEachEvent(iteration, [&](EventId id) {
    fresh = fresh && id == first - 1 && id > planned && !graph[id].notMoMaximal &&
            graph[id].decision.variant == 0;
    first = id;
  });
  if (fresh) {
    takeBack(iteration, first);
    execution_.countUse(Pruning::Parking);
  } else if (const EventId read = DeferredReads::idleReadEnding(iteration, execution_.trail());
             read > planned) {
    takeBack(iteration, read);
  }
}

// The iteration's events from `first` on are the last of the graph.
void Awaits::takeBack(const Iteration& iteration, EventId first) {
  const Graph& graph = execution_.graph();
  // One that touches no location is parked too.
  picker_.park(*iteration.thread, 0, first - 1);
  for (EventId id = first; id <= iteration.to; ++id) {
    if (graph[id].reads || graph[id].writes) picker_.park(*iteration.thread, graph[id].location, first - 1);
  }
  workList_.retract(first - 1);
  execution_.returnTo(first - 1);
  stalePath_.forget();
}

}  // namespace heddle
