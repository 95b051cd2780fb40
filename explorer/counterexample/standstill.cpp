// Tells a deadlock or a livelock from a run that merely went no further.
#include <pthread.h>

#include <algorithm>

#include "reductions/execution.hpp"
#include "explorer/counterexample/scheduler_text.hpp"
#include "reductions/loops/fair_cycles.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle {
namespace {

/// A scheduler and its threads wait for some things by polling.
bool pollsToWait(const Thread& thread) {
  const Member* member = memberOf(thread);
  return schedulerCalledBy(thread) != nullptr || (member != nullptr && member->stuckOn != nullptr);
}

Remark describeWait(const Thread& thread) {
  const Operation& operation = ownOperation(thread);
  if (operation.action == Action::Schedule && operation.blocking) {
    return {.text = "{thread} " + describeHandOverWait(thread, operation), .thread = thread.id};
  }
  if (operation.kind != OpKind::Join && schedulerCalledBy(thread) != nullptr) {
    return {.text = "{thread} waits for something that will never happen", .thread = thread.id};
  }
  if (const Member* member = memberOf(thread);
      member != nullptr && member->stuckOn != nullptr &&
      operation.outcome(locationAt(locate(operation)).load(), 0).effect != Effect::Blocks) {
    return {.text = "{thread} could go on, but it blocked in a turn and has not been let go since",
            .thread = thread.id};
  }
  Remark remark{.thread = thread.id, .address = operation.address & ~kVirtualBit, .size = 1};
  if (operation.kind == OpKind::Join) {
    return {.text = "{thread} waits to join " + threadName(static_cast<ThreadId>(operation.operand)),
            .thread = thread.id};
  }
  switch (operation.action) {
    case Action::Sleep:
      remark.text = "{thread} waits on {variable}, and nobody is left to wake it";
      remark.address = operation.expected & ~kVirtualBit;
      break;
    case Action::Acquire: remark.text = "{thread} waits for a permit of {variable}"; break;
    case Action::Once: remark.text = "{thread} waits for an initialisation that is under way"; break;
    default: {
      const Thread* owner = threadWithToken(static_cast<std::uint16_t>(locationAt(locate(operation)).load()));
      remark.text = "{thread} waits to lock {variable}, held by ";
      remark.text += owner == nullptr ? "readers" : owner == &thread ? "itself" : threadName(owner->id);
    }
  }
  if (operation.action != Action::Once) remark.size = sizeof(pthread_mutex_t);
  if (operation.action == Action::Acquire ||
      (operation.action == Action::Sleep && isVirtual(operation.expected))) {
    remark.size = 4;
  }
  return remark;
}

}  // namespace

Ending Execution::ending() {
  if (machine.program.dropped) return Ending::Dropped;
  if (machine.program.exited && stutters_.empty()) return Ending::Complete;
  if (hasStoppedThread()) return Ending::Complete;
  bool waits = false;
  bool spinning = false;
  bool inconclusive = false;
  bool mayVary = false;
  for (const Thread* thread : threads()) {
    if (!thread->live()) continue;
    const Iteration* iteration = stutters_.stopping(*thread);
    if (iteration == nullptr || (!machine.program.exited && !canRun(*thread))) {
      waits = true;
      inconclusive |= sleepsWithDeadline(*thread);
      continue;
    }
    if (!stutters_.isCurrent(*iteration) || iteration->isVoluntary) return Ending::Blocked;
    (pollsToWait(*thread) ? waits : spinning) = true;
    inconclusive |= iteration->isCut || pollsWithDeadline(*thread);
    mayVary |= iteration->chooses || iteration->changesValues || iteration->wrotePlain;
    // With no checkpoint nothing can be tried, so a waiter may be let in by any write.
    inconclusive |= checkpoints_.empty() && std::ranges::any_of(threads(), [&](const Thread* other) {
                      return other->live() && other->pending->blocking && !canRun(*other) &&
                             stutters_.writesTo(*iteration, other->location);
                    });
  }
  if (machine.program.exited || (!waits && !spinning)) return Ending::Complete;
  if (inconclusive || (mayVary && !checkpoints_.empty() && hasWayOut(*this))) return Ending::Blocked;
  return spinning ? Ending::Livelock : Ending::Deadlock;
}

// The line is that of the first thread, by spawn path, that spins, or else that waits for more than a join.
Fault Execution::standstill(Ending ending) {
  Fault fault{.kind = ending == Ending::Livelock ? ViolationKind::Livelock : ViolationKind::Deadlock,
              .message = "no thread can go on",
              .event = size()};
  std::vector<Thread*> stuck;
  std::ranges::copy_if(threads(), std::back_inserter(stuck), &Thread::live);
  const auto rank = [&](const Thread* thread) {
    if (stutters_.stopping(*thread) != nullptr && canRun(*thread) && !pollsToWait(*thread)) return 0;
    return ownOperation(*thread).kind != OpKind::Join ? 1 : 2;
  };
  std::ranges::sort(stuck, [&](const Thread* a, const Thread* b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : precedes(a, b);
  });
  for (Thread* thread : stuck) {
    // It is listed with its status.
    if (waitsForTurn(*thread) && !fault.remarks.empty()) continue;
    Remark remark = rank(thread) == 0 ? Remark{.text = "{thread} spins here", .thread = thread->id}
                                      : describeWait(*thread);
    remark.stack = stackOf(*thread);
    fault.remarks.push_back(std::move(remark));
  }
  if (schedulerCalledBy(*stuck.front()) != nullptr) fault.message = "the scheduler's wait can never end";
  fault.stack = fault.remarks.front().stack;
  fault.thread = stuck.front()->id;
  if (ending == Ending::Livelock)
    fault.message = threadName(fault.thread) + " spins on values that nothing will change";
  return fault;
}

}  // namespace heddle
