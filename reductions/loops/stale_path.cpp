#include "reductions/loops/stale_path.hpp"

namespace heddle {
namespace {

constexpr int kMaxEventsSinceAccess = 64;

}  // namespace

void StalePath::follow(const Pending& pending, const Decision& decision) {
  const Graph& graph = execution_.graph();
  const Operation& operation = *pending.operation;
  const ThreadView* thread = &execution_.thread(pending.thread);
  const Value value = valueAt(graph, pending, decision.source);
  const Outcome outcome = operation.outcome(value, decision.variant);
  const std::uint32_t reach = (decision.flags & Decision::kFailsBlindly) != 0
                                  ? graph.lastAlike(pending.location, decision.source, operation.expected)
                                  : decision.source;
  if (outcome.effect == Effect::Writes && (operation.kind == OpKind::Store || outcome.written != value)) {
    thread_ = nullptr;
  } else if (operation.accessesMemory() &&
             (reach != graph.newest(pending.location) || outcome.cause == Cause::Spurious ||
              (decision.flags & Decision::kPinned) != 0)) {
    thread_ = thread, read_ = graph.size() + 1, wrote_ = false;
  } else if (thread != thread_ || (operation.accessesMemory() && execution_.writeBounds().bounds.empty())) {
    thread_ = nullptr;
  }
}

void StalePath::runObserved(const Pending& pending, const Decision& decision) {
  const ScopedObserver scope(execution_.program(), this);
  other_ = scope.replaced();
  execution_.run(pending, decision);
}

// An access is no news if the thread has made it before, and since done nothing to order the two differently.
void StalePath::onAccess(const MemoryAccess& access) {
  if (other_ != nullptr) other_->onAccess(access);
  if (thread_ == nullptr) return;
  wrote_ |= access.writes;
  if (access.size > kPageBytes) return forget();
  const std::optional<EventId> earlier = execution_.program().coveringAccess(thread_->id, access);
  if (!earlier || !isUnpublished(*earlier)) forget();
}

bool StalePath::isUnpublished(EventId event) const {
  const Graph& graph = execution_.graph();
  EventId id = graph.size();
  for (int steps = 0; id > event; ++steps, id = graph[id].previous) {
    if (steps == kMaxEventsSinceAccess || (graph[id].writes && id != read_) ||
        graph[id].kind == OpKind::Spawn || graph[id].releaseFence == id) {
      return false;
    }
  }
  return true;
}

bool StalePath::showsNothing(const Iteration& iteration) const {
  const bool hasMiddleState =
      wrote_ && iteration.to != read_ && (iteration.wrotePlain || execution_.status().rules != nullptr);
  return iteration.thread == thread_ && !hasMiddleState;
}

}  // namespace heddle
