// Tasks and barriers. A thread that waits may take any task that OpenMP's scheduling constraints allow.
#include <algorithm>
#include <utility>

#include "runtime/kernel/call.hpp"
#include "runtime/openmp/entries.hpp"
#include "runtime/openmp/team.hpp"

namespace heddle::openmp {
namespace {

// The flags of gcc's gomp-constants.h.
constexpr unsigned kFinal = 1 << 1;
constexpr unsigned kHasDependences = 1 << 3;
constexpr unsigned kRises = 1 << 8;
constexpr unsigned kByGrain = 1 << 9;
constexpr unsigned kMayDefer = 1 << 10;
constexpr unsigned kNoGroup = 1 << 11;
constexpr unsigned kReduces = 1 << 12;
constexpr unsigned kDetaches = 1 << 13;
constexpr unsigned kStrict = 1 << 14;

constexpr Value kLookAgain = 1;
constexpr Value kBarrierPassed = 2;

/// Of a task's arguments.
struct Arguments {
  void* data;
  void (*copy)(void* to, void* from);
  long size;
  long alignment;
};

bool isFinished(const Task& task) { return task.phase == Task::Phase::Finished; }

template <typename Visit>
void forEachPredecessor(const Task& task, Visit visit) {
  for (const Task* elder = task.elderSibling; elder != nullptr; elder = elder->elderSibling) {
    const auto conflict = [](const Dependence& one, const Dependence& other) {
      return one.address == other.address && (one.writes || other.writes);
    };
    if (std::ranges::find_first_of(task.dependences, elder->dependences, conflict) !=
        task.dependences.end()) {
      visit(*elder);
    }
  }
}

bool isReady(const Task& task) {
  bool ready = true;
  forEachPredecessor(task, [&](const Task& elder) { ready &= isFinished(elder); });
  return ready;
}

template <typename Visit>
void forEachDescendant(const Task& task, const Visit& visit) {
  for (Task* child = task.youngestChild; child != nullptr; child = child->elderSibling) {
    visit(*child);
    forEachDescendant(*child, visit);
  }
}

/// Calls `visit` for each task that the thread may begin: any at a barrier, and else those that descend from
/// its own.
template <typename Visit>
void forEachEligible(const Member& self, const Wait& wait, Visit visit) {
  const auto offer = [&](Task& task) {
    if (task.phase == Task::Phase::Queued && isReady(task)) visit(task);
  };
  if (wait.kind != Wait::Kind::Barrier) return forEachDescendant(*self.task, offer);
  for (const Member& each : self.team->members) forEachDescendant(each.implicitTask, offer);
}

std::uint32_t countEligible(const Member& self, const Wait& wait) {
  std::uint32_t count = 0;
  forEachEligible(self, wait, [&](Task&) { ++count; });
  return count;
}

bool isOver(const Member& self, const Wait& wait) {
  switch (wait.kind) {
    case Wait::Kind::Barrier: return self.team->barriers != self.barriers;
    case Wait::Kind::Group: return wait.task->openGroup->unfinished == 0;
    case Wait::Kind::Dependences: return isReady(*wait.task);
    default: break;
  }
  const Task* child = wait.task->youngestChild;
  while (child != nullptr && isFinished(*child)) child = child->elderSibling;
  return child == nullptr;
}

/// Ends the turn. False if there was nobody to wake, and so it goes on.
bool wakeSleepers(Team& team, Value reason) {
  std::uint64_t woken = 0;
  for (Member& each : team.members) {
    if (each.sleepsFor.kind == Wait::Kind::Nothing) continue;
    if (!isOver(each, each.sleepsFor) && countEligible(each, each.sleepsFor) == 0) continue;
    each.sleepsFor = {};
    woken |= std::uint64_t{1} << each.index;
  }
  for (const Member& each : team.members) {
    if ((woken >> each.index & 1) == 0) continue;
    performAs(kernel::exchanging(wordOf(&each, 1), reason),
              reason == kBarrierPassed ? Order::Release : Order::Relaxed);
  }
  return woken != 0;
}

/// Has what the task's creator did, or once it has finished what it did, happen before now.
void follow(const Task& task, const char* text = "") {
  performAs(kernel::loading(wordOf(&task, 2)), Order::Acquire, text);
}

/// Ends within a turn.
void runTask(Member& self, Task& task) {
  task.phase = Task::Phase::Taken;
  follow(task, "begins a task");
  forEachPredecessor(task, [](const Task& elder) { follow(elder); });
  Task* suspended = std::exchange(self.task, &task);
  callTest(task.body, task.data);
  self.task = suspended;
  release(std::exchange(task.data, nullptr));
  performAs(kernel::exchanging(wordOf(&task, 2), 2), Order::Release);
  takeTurn(*self.team, Order::Release, "ends a task");
  task.phase = Task::Phase::Finished;
  --self.team->unfinishedTasks;
  if (task.group != nullptr) --task.group->unfinished;
  if (wakeSleepers(*self.team, kLookAgain)) takeTurn(*self.team, Order::Relaxed);
}

/// Begins within a turn. True if the thread was woken by the end of a barrier, which has ordered all.
bool runTasksUntil(Member& self, const Wait& wait) {
  Team& team = *self.team;
  const bool atBarrier = wait.kind == Wait::Kind::Barrier;
  while (!isOver(self, wait)) {
    if (atBarrier && team.arrivals == team.members.size() && team.unfinishedTasks == 0) break;
    const std::uint32_t count = countEligible(self, wait);
    if (count == 0) {
      self.sleepsFor = wait;
      if (takeFrom(wordOf(&self, 1), atBarrier ? "the rest of its team, at a barrier" : "tasks") ==
          kBarrierPassed) {
        return true;
      }
      takeTurn(team, Order::Relaxed);
      continue;
    }
    std::uint32_t skipped = kernel::chooseAmong(count);
    if (count > 1) takeTurn(team, Order::Relaxed);
    Task* chosen = nullptr;
    forEachEligible(self, wait, [&](Task& task) { chosen = skipped-- == 0 ? &task : chosen; });
    if (chosen != nullptr) runTask(self, *chosen);
  }
  return false;
}

void awaitChildren() {
  Member& self = member();
  takeTurn(*self.team, Order::Relaxed, "waits for its tasks");
  runTasksUntil(self, {Wait::Kind::Children, self.task});
  for (const Task* child = self.task->youngestChild; child != nullptr; child = child->elderSibling)
    follow(*child);
}

void openGroup() {
  Task& task = *member().task;
  task.openGroup = makeInternal(TaskGroup{task.openGroup});
}

void followGroup(const Task& task, const TaskGroup* group) {
  for (const Task* child = task.youngestChild; child != nullptr; child = child->elderSibling) {
    if (child->group == group) follow(*child), followGroup(*child, group);
  }
}

void closeGroup() {
  Member& self = member();
  takeTurn(*self.team, Order::Relaxed, "waits for a group of tasks");
  runTasksUntil(self, {Wait::Kind::Group, self.task});
  followGroup(*self.task, self.task->openGroup);
  self.task->openGroup = self.task->openGroup->outer;
}

/// gcc lists their number, the number that write, and then their addresses. Newer kinds make the first word
/// 0.
std::span<const Dependence> readDependences(void* const* list) {
  const std::size_t count = addressOf(list[0]);
  if (count == 0) refuse("only in, out and inout dependences of tasks are modelled: use inout for this one");
  auto* all = static_cast<Dependence*>(allocateInternal(count * sizeof(Dependence)));
  for (std::size_t index = 0; index < count; ++index)
    all[index] = {list[2 + index], index < addressOf(list[1])};
  return {all, count};
}

void* copyArguments(const Arguments& arguments) {
  void* data = allocate(std::max(arguments.size, 1L), arguments.alignment);
  if (arguments.copy == nullptr) {
    kernel::copyOut(data,
                    {static_cast<const char*>(arguments.data), static_cast<std::size_t>(arguments.size)});
    return data;
  }
  const CallState call = running->call;
  arguments.copy(data, arguments.data);
  running->call = call;
  return data;
}

void submitTask(Task fields, unsigned flags) {
  if ((flags & (kReduces | kDetaches | kStrict)) != 0) {
    refuse(
        "a task with reduction, detach or strict is not modelled: leave the clause out, and use an atomic");
  }
  Member& self = member();
  Task& task = *makeInternal(fields);
  Task& parent = *(task.parent = self.task);
  task.group = task.openGroup = parent.openGroup;
  task.isFinal = parent.isFinal || (flags & kFinal) != 0;
  const bool defers =
      (flags & kMayDefer) != 0 && !parent.isFinal && self.team->level != 0 && kernel::chooseAmong(2) == 0;
  performAs(kernel::exchanging(wordOf(&task, 2), 1), Order::Release);
  takeTurn(*self.team, Order::Relaxed, defers ? "queues a task" : "");
  task.elderSibling = std::exchange(parent.youngestChild, &task);
  ++self.team->unfinishedTasks;
  if (task.group != nullptr) ++task.group->unfinished;
  if (defers) {
    task.phase = Task::Phase::Queued;
    wakeSleepers(*self.team, kLookAgain);
    return;
  }
  runTasksUntil(self, {Wait::Kind::Dependences, &task});
  runTask(self, task);
}

void startTask(Body body, void* data, void (*copy)(void*, void*), long size, long alignment, bool mayDefer,
               unsigned flags, void** dependences) {
  Task task{.body = body, .data = copyArguments({data, copy, size, alignment})};
  if ((flags & kHasDependences) != 0) task.dependences = readDependences(dependences);
  submitTask(task, flags | (mayDefer ? kMayDefer : 0));
}

/// Each task's arguments begin with its bounds.
template <typename Index>
void startTaskLoop(Body body, void* data, void (*copy)(void*, void*), long size, long alignment,
                   unsigned flags, std::uint64_t parts, int /*priority*/, Index first, Index limit,
                   Index step) {
  const bool rises = (flags & kRises) != 0;
  const Loop loop = Loop::over(rises, rises ? first >= limit : first <= limit, first, limit, step);
  if ((flags & kByGrain) != 0) parts = std::max<std::uint64_t>(loop.count / parts, 1);
  parts = std::min(parts != 0 ? parts : member().team->members.size(), loop.count);
  if ((flags & kNoGroup) == 0) openGroup();
  for (std::uint64_t part = 0, begin = 0; part < parts; ++part) {
    const std::uint64_t end = begin + loop.count / parts + (part < loop.count % parts ? 1 : 0);
    void* own = copyArguments({data, copy, size, alignment});
    kernel::copyOut(own,
                    kernel::bytesOf(std::array{loop.valueAt(std::exchange(begin, end)), loop.valueAt(end)}));
    submitTask({.body = body, .data = own}, flags);
  }
  if ((flags & kNoGroup) == 0) closeGroup();
}

}  // namespace

// Arrivals and the ends of tasks release through the team's word, and whoever finds the barrier complete
// acquires.
void passBarrier() {
  Member& self = member();
  Team& team = *self.team;
  takeTurn(team, Order::Release, team.members.size() > 1 ? "arrives at a barrier" : "");
  ++team.arrivals;
  if (!runTasksUntil(self, {Wait::Kind::Barrier})) {
    takeTurn(team, Order::Acquire);
    if (team.barriers == self.barriers) {
      team.arrivals = 0;
      ++team.barriers;
      for (Member& each : team.members) each.implicitTask.youngestChild = nullptr;
      wakeSleepers(team, kBarrierPassed);
    }
  }
  ++self.barriers;
  ++running->progress;
}

void addTasks(Entries& entries) {
  entries.add("GOMP_task", startTask);
  entries.add("GOMP_taskwait", awaitChildren);
  entries.add("GOMP_taskgroup_start", openGroup);
  entries.add("GOMP_taskgroup_end", closeGroup);
  entries.add("GOMP_taskloop", startTaskLoop<std::int64_t>);
  entries.add("GOMP_taskloop_ull", startTaskLoop<std::uint64_t>);
  entries.add("GOMP_taskyield", [] { perform({.action = Action::Yield}, LoopPoint::Yes); });
  entries.add("omp_in_final", []() -> int { return member().task->isFinal; });
}

}  // namespace heddle::openmp
