// The moves with which one thread is kept going round its loop, to see what that does.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

inline bool goesOnAlone(const Execution& execution, const ThreadView& thread) {
  return execution.canRun(thread) && execution.stopping(thread) == nullptr &&
         !execution.status().conflicted && thread.pending->kind != OpKind::Spawn &&
         thread.pending->kind != OpKind::Exit;
}

/// While it exists, a thread's short waits do not add up to the patience: it has nobody to wait for.
class Solitude {
 public:
  explicit Solitude(ProgramView& view) : time_(view.time) { time_.addsUpShortWaits = false; }
  Solitude(const Solitude&) = delete;
  Solitude& operator=(const Solitude&) = delete;
  ~Solitude() { time_.addsUpShortWaits = true; }

 private:
  TimeModel& time_;
};

/// Has `runEvent` run the thread, until that returns false or the thread faults or can't go on alone. True if
/// it has had all the events. They meet no goal, and the caller takes them back.
template <typename RunEvent>
bool runAlone(Execution& execution, const ThreadView& thread, EventId events, RunEvent runEvent) {
  const EventId end = execution.size() + events;
  const std::size_t faults = execution.view().faults.size();
  const UncountedGoals goals(execution.view());
  const Solitude solitude(execution.view());
  while (execution.size() < end) {
    if (execution.view().faults.size() != faults || !goesOnAlone(execution, thread) || !runEvent())
      return false;
  }
  return true;
}

/// Reads what the thread read there in its last `lap` events, so that its loop goes round again.
inline Decision repeatLastRead(Execution& execution, const ThreadView& thread, std::uint32_t lap) {
  const Graph& graph = execution.graph();
  const Pending pending = execution.pending(thread);
  Decision decision = execution.newest(pending);
  if (pending.operation->kind != OpKind::Load && pending.operation->kind != OpKind::Update) return decision;
  for (EventId id = thread.epoch; id != 0 && lap-- != 0; id = graph[id].previous) {
    if (graph[id].location != pending.location || !graph[id].reads) continue;
    const std::uint32_t source = graph[graph[id].source].rank;
    const Effect effect = pending.operation->outcome(valueAt(graph, pending, source), 0).effect;
    if (!graph[id].writes && effect == Effect::Reads) decision.source = source;
    break;
  }
  return decision;
}

/// The same decision, with a time-out if the operation can have one.
inline Decision timingOut(Execution& execution, const Pending& pending, Decision decision) {
  forEachVariant(execution.graph(), execution.semantics(), pending, decision.source,
                 [&](std::uint32_t variant, const Outcome& outcome) {
                   if (outcome.cause == Cause::TimeOut) decision.variant = variant;
                 });
  return decision;
}

}  // namespace heddle
