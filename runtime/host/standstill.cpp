// Describes a deadlock or a livelock.
#include <pthread.h>

#include <algorithm>

#include "runtime/host/fiber_program.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/objects/deadlines.hpp"
#include "runtime/objects/initialisers.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {
namespace {

const Thread* ownerOfLock(const Operation& operation) {
  return threadWithToken(static_cast<std::uint16_t>(locationAt(locate(operation)).load()));
}

bool holdsForReading(const Thread& thread, std::uintptr_t lock) {
  const SharedHold* hold = thread.extras == nullptr ? nullptr : thread.extras->sharedHolds;
  while (hold != nullptr && addressOf(hold->lock) != lock) hold = hold->next;
  return hold != nullptr;
}

bool waitsForEver(const Thread& thread) {
  return thread.status == Status::Ready && !fiberProgram().canRun(thread) && remainingWait(thread) == 0;
}

/// Appends threads, each of which has to go on before this one can.
void addAwaited(const Thread& thread, std::vector<const Thread*>& awaited) {
  if (!waitsForEver(thread)) return;
  const Operation& operation = *thread.pending;
  if (operation.kind == OpKind::Join) return awaited.push_back(machine.threads[operation.operand]);
  const Action action = operation.action;
  const bool locks = action == Action::Lock || action == Action::LockShared || action == Action::Relock;
  if (machine.cooperative || (!locks && action != Action::Once)) return;
  if (const Thread* owner = locks ? ownerOfLock(operation) : initialisers.of(operation.address))
    return awaited.push_back(owner);
  // A writer waits for every reader. A reader can only be giving way to the writers that wait.
  findLiveThread([&](const Thread& other) {
    if (action == Action::LockShared ? waitsForEver(other) && other.pending->action == Action::Relock &&
                                           other.location == thread.location
                                     : holdsForReading(other, operation.address)) {
      awaited.push_back(&other);
    }
    return false;
  });
}

/// The threads of a cycle in the wait-for graph; none if it has none.
std::vector<const Thread*> lockCycle() {
  // Each search has numbers of its own, so that the marks of earlier ones need no clearing.
  static std::vector<std::uint64_t> marks;
  static std::uint64_t searches = 0;
  if (marks.size() < machine.program.threads) marks.resize(machine.program.threads);
  const std::uint64_t onPath = ++searches * 2;
  const std::uint64_t done = onPath + 1;
  static std::vector<const Thread*> path;
  static std::vector<const Thread*> toVisit;  // A null ends the visit of the path's last thread.
  path.clear();
  toVisit.clear();
  const auto leadsToCycle = [&](const Thread& start) {
    for (toVisit.push_back(&start); !toVisit.empty();) {
      const Thread* thread = toVisit.back();
      toVisit.pop_back();
      if (thread == nullptr) {
        marks[path.back()->id] = done;
        path.pop_back();
      } else if (marks[thread->id] == onPath) {
        path.erase(path.begin(), std::ranges::find(path, thread));
        return true;
      } else if (marks[thread->id] != done) {
        marks[thread->id] = onPath;
        path.push_back(thread);
        toVisit.push_back(nullptr);
        addAwaited(*thread, toVisit);
      }
    }
    return false;
  };
  findLiveThread([&](const Thread& start) { return waitsForEver(start) && leadsToCycle(start); });
  return path;
}

Remark describeWait(const Thread& thread) {
  const Operation& operation = ownOperation(thread);
  std::vector<Backtrace> origins;
  if (const auto text = describeKernelWait(
          thread, [&](const Backtrace& origin) { return origins.push_back(origin), "{origin}"; })) {
    return {.text = "{thread} " + *text, .thread = thread.id, .origins = origins};
  }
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
      const Thread* owner = ownerOfLock(operation);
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

// A scheduler and its threads wait for some things by polling.
bool pollsToWait(const ThreadView& thread) {
  const Member* member = memberOf(thread);
  return schedulerCalledBy(thread) != nullptr || (member != nullptr && member->stuckOn != nullptr);
}

bool hasLockCycle() { return !lockCycle().empty(); }

// The line is that of the first thread, by spawn path, that spins, or else that waits for more than a join.
// If there is a cycle, its threads come first, and those that could go on are left out.
Fault describeStandstill(const std::function<bool(const ThreadView&)>& loops) {
  const auto spins = [&](const ThreadView& thread) { return loops(thread) && !waitsBetweenSignals(thread); };
  Fault fault{.kind = ViolationKind::Deadlock, .message = "no thread can go on"};
  std::vector<Thread*> stuck;
  std::ranges::copy_if(std::span(machine.threads.data(), machine.program.threads), std::back_inserter(stuck),
                       &Thread::live);
  const std::vector<const Thread*> cycle = lockCycle();
  if (!cycle.empty()) {
    std::erase_if(stuck, [](const Thread* thread) { return fiberProgram().canRun(*thread); });
    if (std::ranges::count_if(fiberProgram().threads(), &ThreadView::live) > std::ssize(stuck))
      fault.message = "threads wait for each other in a cycle";
  }
  const auto rank = [&](const Thread* thread) {
    if (spins(*thread)) return 0;
    const int waitRank = ownOperation(*thread).kind != OpKind::Join ? 1 : 2;
    return std::ranges::count(cycle, thread) != 0 ? waitRank : 2 + waitRank;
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
  if (spins(*stuck.front())) {
    fault.kind = ViolationKind::Livelock;
    fault.message = threadName(fault.thread) + " spins on values that nothing will change";
  }
  return fault;
}

}  // namespace heddle
