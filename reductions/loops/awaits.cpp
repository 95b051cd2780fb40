#include "reductions/loops/awaits.hpp"

#include "runtime/memory/accesses.hpp"

namespace heddle {
namespace {

/// How many yields or sleeps may lie between a read and the end of the iteration that it decides.
constexpr int kMaxYields = 4;

}  // namespace

bool Awaits::tryOut(const Pending& pending, const Decision& decision, bool wasRevisited) {
  const Graph& graph = execution_.graph();
  const Thread& thread = *machine.threads[pending.thread];
  const std::uint64_t key = futile_.keyOf(thread);
  const std::uint64_t plainAccesses = machine.plainAccesses;
  stalePath_.run(pending, decision, true);
  const EventId id = execution_.size();
  const bool isFinal = graph[id].isFinal();
  if (!graph[id].reads || !(isFinal || wasRevisited)) return true;

  runYields(thread);
  const Iteration* iteration = machine.faults.empty() ? execution_.stopping(thread) : nullptr;
  const bool hopeless = iteration != nullptr && isHopeless(*iteration);
  if (hopeless && isFinal) {
    if (machine.plainAccesses == plainAccesses && graph[id].previous == iteration->from &&
        decision.variant == 0) {
      futile_.watch(thread);
      if (key != 0) futile_.remember(key, execution_.trail().details[id].read);
    }
    return false;
  }
  if (iteration != nullptr && !hopeless && execution_.symmetryUse() == SymmetryUse::Unused &&
      execution_.deferredReads().suits(*iteration, execution_.trail())) {
    deferRevisitedRead(*iteration, id);
  } else {
    execution_.returnTo(id);
  }
  return true;
}

void Awaits::runYields(const Thread& thread) {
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
}

// Whether the thread's pending read races with a plain access, unless the value that it reads orders them.
bool Awaits::mayRace(const Thread& thread) const {
  const Clock before = execution_.graph().happensBefore(thread.epoch);
  for (std::uint32_t index = locationAt(thread.location).cell->plain; index != 0;
       index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if ((record.writes || thread.pending->kind != OpKind::Load) && record.thread != thread.id &&
        record.epoch >= before[record.thread])
      return true;
  }
  return false;
}

std::uint64_t Awaits::keyOf(const Thread& thread) const {
  const std::uint64_t key = futile_.keyOf(thread);
  return key == 0 || !machine.faults.empty() || mayRace(thread) ? 0 : key;
}

bool Awaits::parksUntried(const Thread& thread, std::uint64_t key) {
  if (!picker_.mayPark(thread) ||
      !futile_.isFutile(key, execution_.graph().writes(thread.location).back().value))
    return false;
  picker_.park(thread, thread.location, execution_.size());
  return true;
}

void Awaits::dropFutileReads(const Thread& thread, std::uint64_t key, std::size_t first) {
  const auto writes = execution_.graph().writes(thread.location);
  workList_.dropFrom(first, [&](const Decision& read) {
    return read.source + 1 < writes.size() && read.variant == 0 &&
           futile_.isFutile(key, writes[read.source].value);
  });
}

bool Awaits::isHopeless(const Iteration& iteration) const {
  return stalePath_.showsNothing(iteration) &&
         (execution_.stutters().isHopeless(iteration) ||
          execution_.writeBounds().ruleOutRescue(iteration, execution_.graph()));
}

// Taking back an iteration that has only just run amounts to scheduling other threads first. It saves
// the blocked executions in which its reads are never revisited.
void Awaits::parkIfFresh(Iteration iteration, EventId planned) {
  if (!picker_.mayPark(*iteration.thread)) return;
  const Graph& graph = execution_.graph();
  EventId first = iteration.to + 1;
  bool fresh = true;
  execution_.stutters().forEachEvent(iteration, [&](EventId id) {
    fresh =
        fresh && id == first - 1 && id > planned && !graph[id].notMoMaximal && graph[id].decision.variant == 0;
    first = id;
  });
  if (fresh) {
    takeBack(iteration, first);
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
