#include "reductions/assumptions/visible_steps.hpp"

#include <algorithm>

namespace heddle {
namespace {

/// A thread that takes more in a row is waiting for something.
constexpr int kMostInvisibleSteps = 1000;

}  // namespace

std::uint64_t digestOfRequest(const Execution& execution, const ThreadView& thread) {
  const std::uint64_t state =
      mix(static_cast<unsigned>(thread.status), execution.stopping(thread) != nullptr);
  if (thread.status != Status::Ready) return state;
  const Operation& next = *thread.pending;
  // No plan has a step that only a larger count would allow.
  const bool counts =
      next.action == Action::Choice || next.action == Action::Release || next.action == Action::Notify;
  return mix(mix(mix(state, counts ? next.operand : 0), next.address),
             execution.program().callerOf(thread) ^ static_cast<std::uint64_t>(next.kind) << 56 ^
                 static_cast<std::uint64_t>(next.action) << 48);
}

std::uint64_t digestOfOutcome(const Execution& execution) {
  const ProgramView& view = execution.view();
  std::uint64_t digest = mix(view.faults.size(), view.status->dropped + 2 * view.status->futile);
  if (!view.faults.empty()) digest = mix(digest, static_cast<unsigned>(view.faults.back().kind));
  for (const auto& [goal, holds] : view.recentGoals)
    digest = holds ? mix(digest, reinterpret_cast<std::uintptr_t>(goal)) : digest;
  return digest;
}

void restartForComparison(Execution& execution) {
  execution.restart();
  execution.view().recentGoals.clear();
}

bool VisibleSteps::applyTo(const Execution& execution) {
  const Settings& settings = execution.settings();
  return !execution.sawRule() && !execution.view().cooperative && !settings.preemptions && !settings.patience;
}

VisibleSteps::VisibleSteps(Execution& execution, const Plan& plan) : execution_(execution) {
  const UncountedGoals goals(execution.view());
  const Graph& graph = execution.graph();
  restartForComparison(execution);
  std::vector<Operation> operations;
  for (const Decision& decision : plan) {
    const Pending pending = execution.expect(decision);
    operations.push_back(*pending.operation);
    const std::uint64_t request = digestOfRequest(execution, execution.thread(decision.thread));
    execution.run(pending, decision);
    steps_.push_back({decision, request, graph[graph.size()].writes});
  }
  for (LocationId location = 0; location < graph.locations(); ++location)
    newestRanks_.push_back(graph.newest(location));
  for (EventId id = 1; id <= graph.size(); ++id) {
    steps_[id - 1].isVisible =
        graph[id].defers() || !isInvisible(operations[id - 1], graph[id].location, graph[id].previous);
  }
  for (const ThreadView* thread : execution.threads()) {
    endsInvisibly_.push_back(thread->status == Status::Ready &&
                             isInvisible(*thread->pending, thread->location, graph.last(thread->id)));
  }
  end_ = digestOfEnd();
}

// A seq_cst load may still order others.
bool VisibleSteps::isInvisible(const Operation& operation, LocationId location, EventId previous) const {
  if (operation.continuesStep) return false;
  if (operation.kind == OpKind::Pause) return operation.action == Action::Yield;
  if (operation.kind != OpKind::Load || operation.action != Action::Atomic || !operation.isChecked() ||
      operation.order == Order::SeqCst)
    return false;
  const std::uint32_t last = location < newestRanks_.size() ? newestRanks_[location] : 0;
  const Graph& graph = execution_.graph();
  if (last == 0) return true;
  // An update passes on what the writes before it have released.
  return graph.newest(location) == last &&
         std::ranges::all_of(graph.writes(location), [&](const Write& write) {
           return graph.contains(graph.happensBefore(previous), write.event);
         });
}

bool VisibleSteps::takeInvisibleStep(const ThreadView& thread) {
  if (thread.status != Status::Ready ||
      !isInvisible(*thread.pending, thread.location, execution_.graph().last(thread.id)))
    return false;
  const Pending pending = execution_.pending(thread);
  execution_.run(pending, execution_.newest(pending));
  return true;
}

void VisibleSteps::passInvisibleSteps(const ThreadView& thread) {
  int steps = 0;
  while (steps < kMostInvisibleSteps && takeInvisibleStep(thread)) ++steps;
}

// Invisible steps keep their places as far as they can, since a trial's clock may follow the order of the
// run.
bool VisibleSteps::follow(const Step& step) {
  if (step.decision.thread >= execution_.threads().size()) return false;
  const ThreadView& thread = execution_.thread(step.decision.thread);
  if (!step.isVisible) return takeInvisibleStep(thread), true;
  passInvisibleSteps(thread);
  if (digestOfRequest(execution_, thread) != step.request) return false;
  execution_.run(step.decision);
  return execution_.graph()[execution_.size()].writes == step.writes;
}

std::uint64_t VisibleSteps::digestOfEnd() const {
  std::uint64_t digest = digestOfOutcome(execution_);
  for (const ThreadView* thread : execution_.threads())
    digest = mix(digest, digestOfRequest(execution_, *thread));
  for (const Fault& fault : execution_.view().faults) {
    digest = mix(digest, fault.thread);
    for (const Frame& frame : fault.stack) digest = mix(digest, frame.pc);
  }
  return digest;
}

std::optional<Plan> VisibleSteps::repeat() {
  const UncountedGoals goals(execution_.view());
  restartForComparison(execution_);
  try {
    if (!std::ranges::all_of(steps_, [&](const Step& step) { return follow(step); })) return std::nullopt;
    for (ThreadId id = 0; id < endsInvisibly_.size(); ++id) {
      if (!endsInvisibly_[id] && !execution_.status().exited) passInvisibleSteps(execution_.thread(id));
    }
  } catch (const Uncheckable&) {
    execution_.view().refusal.reset();
    return std::nullopt;
  }
  return digestOfEnd() == end_ ? std::optional(execution_.trail().plan()) : std::nullopt;
}

}  // namespace heddle
