// As in libgomp, a thread keeps its workers from one region to the next, and an inner region has one thread.
#include "runtime/openmp/team.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "runtime/hooks/threading/threads.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::openmp {

constexpr unsigned kLargestTeam = 64;

struct OpenMpThread {
  Member* member = nullptr;
  std::uint32_t workerCount = 0;
  std::array<const Thread*, kLargestTeam - 1> workers{};
};

namespace {

constexpr unsigned kUsualTeam = 2;
constexpr Value kDismissed = 1;

OpenMpThread& ownState() {
  OpenMpThread*& own = extras().openMp;
  if (own == nullptr) own = makeInternal(OpenMpThread{});
  return *own;
}

/// Where a worker waits for its next team.
std::uintptr_t dockOf(const Thread& worker) { return wordOf(pointerTo(worker.threadPointer)); }

Team& makeTeam(unsigned size, Member* outer) {
  Team& team = *makeInternal(Team{});
  team.members = {static_cast<Member*>(allocateInternal(size * sizeof(Member))), size};
  for (std::uint32_t index = 0; index < size; ++index) {
    Member& added = *new (&team.members[index]) Member{.team = &team, .outer = outer, .index = index};
    added.task = &added.implicitTask;
    if (outer != nullptr) added.wantedThreads = outer->wantedThreads;
  }
  team.level = outer != nullptr ? outer->team->level + 1 : 0;
  team.isActive = size > 1 || (outer != nullptr && outer->team->isActive);
  return team;
}

void takePart(Member& self) {
  Member* before = std::exchange(ownState().member, &self);
  callTest(self.team->body, self.team->data);
  passBarrier();
  ownState().member = before;
}

void* serveTeams(void* /*nothing*/) {
  for (Value next = 0; (next = takeFrom(dockOf(*running), "a parallel region")) != kDismissed;) {
    takePart(*pointerTo<Member>(next));
  }
  return nullptr;
}

void dismissWorkers(void* /*nothing*/) {
  OpenMpThread& own = ownState();
  if (member().team->isActive) return;
  for (; own.workerCount != 0; --own.workerCount) {
    const Thread& worker = *own.workers[own.workerCount - 1];
    performAs(kernel::exchanging(dockOf(worker), kDismissed), Order::Release);
    joinThread(worker.threadPointer, nullptr);
  }
}

void hireWorkers(unsigned count) {
  OpenMpThread& own = ownState();
  if (own.workerCount == 0 && count != 0) {
    extras().destructors = makeInternal(ExitHandler{dismissWorkers, nullptr, extras().destructors});
  }
  while (own.workerCount < count) {
    const Thread& worker = startThread(serveTeams, nullptr);
    own.workers[own.workerCount++] = &worker;
  }
}

}  // namespace

Member& member() {
  OpenMpThread& own = ownState();
  if (own.member == nullptr) own.member = makeTeam(1, nullptr).members.data();
  return *own.member;
}

unsigned defaultTeamSize() {
  if (member().wantedThreads != 0) return member().wantedThreads;
  const OutsideTest outside;
  const char* text = std::getenv("OMP_NUM_THREADS");
  if (const int count = text != nullptr ? std::atoi(text) : 0; count > 0) return count;
  noteCaveat(fmt::format("OpenMP has {} threads at {}: OMP_NUM_THREADS or num_threads gives another number",
                         kUsualTeam, kLinePlaceholder));
  return kUsualTeam;
}

void runRegion(Body body, void* data, unsigned threads, const Loop* loop) {
  Member& outer = member();
  const unsigned size = outer.team->isActive ? 1 : threads != 0 ? threads : defaultTeamSize();
  if (size > kLargestTeam) {
    refuse(fmt::format("a team of more than {} threads is not modelled: ask for fewer", kLargestTeam));
  }
  if (outer.team->isActive)
    noteCaveat("the nested parallel region at {line} has one thread, as is the default");
  hireWorkers(size - 1);
  Team& team = makeTeam(size, &outer);
  team.body = body;
  team.data = data;
  for (Member& each : team.members) {
    if (loop != nullptr) each.loop = *loop, each.constructs = 1;
  }
  for (Member& worker : team.members.subspan(1)) {
    performAs(kernel::exchanging(dockOf(*ownState().workers[worker.index - 1]), addressOf(&worker)),
              Order::Release, worker.index == 1 ? "begins a parallel region" : "");
  }
  takePart(team.members[0]);
}

void callTest(Body body, void* data) {
  const HookState entry = *running;
  body(data);
  running->call = entry.call, running->hook = entry.hook;
}

Performed performAs(Operation operation, Order order, const char* text) {
  operation.order = order;
  operation.failureOrder = Order::Relaxed;
  operation.expected = kernel::Blob::of(text).name;
  return perform(operation);
}

// The value changes, since the records do.
void takeTurn(const Team& team, Order order, const char* text) {
  const auto flip = [](const Operation&, Value read, std::uint32_t) { return kernel::turnsTo(read ^ 1); };
  performAs(kernel::updating(wordOf(&team), flip), order, text);
}

Value takeFrom(std::uintptr_t word, const char* text) {
  Operation take = kernel::updating(word, [](const Operation&, Value read, std::uint32_t) {
    return read == 0 ? Outcome{.effect = Effect::Blocks} : kernel::turnsTo(0);
  });
  take.blocking = true;
  return performAs(take, Order::Acquire, text).read;
}

}  // namespace heddle::openmp
