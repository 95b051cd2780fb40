// The moves with which one thread is kept going round its loop, to see what that does.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

inline bool goesOnAlone(const Execution& execution, const ThreadView& thread) {
  return execution.canRun(thread) && execution.stopping(thread) == nullptr &&
         !execution.status().conflicted && thread.pending->kind != OpKind::Spawn &&
         thread.pending->kind != OpKind::Exit;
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
