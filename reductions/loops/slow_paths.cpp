#include "reductions/loops/slow_paths.hpp"

#include <algorithm>
#include <ctime>
#include <tuple>

#include "reductions/loops/running_alone.hpp"
#include "reductions/results.hpp"

namespace heddle {
namespace {

constexpr EventId kLongestDive = 10'000;
/// A back-off may pause for ever longer.
constexpr std::clock_t kLongestDiveTime = CLOCKS_PER_SEC / 20;

/// Remembers when each thread last made an access from each instruction, and if wanted to each address.
class AccessHistory final : public Observer {
 public:
  AccessHistory(Execution& execution, bool byAddress) : execution_(execution), byAddress_(byAddress) {}

  void onAccess(const MemoryAccess& access) override {
    const ThreadView& thread = execution_.current();
    std::uint32_t& latest = latest_[{&thread, access.pc, byAddress_ ? access.address : 0}];
    if (latest < loopBegan) unseen.push_back(access);
    latest = thread.events;
  }

  std::uint32_t loopBegan = 0;  ///< In the running thread's events.
  std::vector<MemoryAccess> unseen;

 private:
  Execution& execution_;
  bool byAddress_;
  std::map<std::tuple<const ThreadView*, std::uintptr_t, std::uintptr_t>, std::uint32_t> latest_;
};

}  // namespace

// A loop that was cut may touch ever new memory, and its verdict is bounded anyway.
void SlowPaths::examine(Execution& execution, const Loop& loop, const Plan& plan) {
  const bool isBackOff = loop.awaited != 0;
  AccessHistory history(execution, isBackOff);
  const ScopedObserver observing(execution.program(), &history);
  execution.restart();
  for (const Decision& decision : plan) execution.run(decision);
  const ThreadView& thread = execution.current();
  const Repeat first = thread.repeat;
  const LocationId awaited = thread.location;
  history.loopBegan = std::max(1U, thread.events - first.idleEvents);
  if (first.byConfiguredBackOff) {
    caveats_.insert("The back-off at " + shortLine(execution.lineOf(thread)) +
                    " was followed in one schedule, for at most 10,000 steps, to see what it does; "
                    "--disable back-off goes further.");
  }
  const std::size_t faults = execution.view().faults.size();
  const std::clock_t start = std::clock();
  const Solitude solitude(execution.view());
  while (execution.size() < plan.size() + kLongestDive && std::clock() - start < kLongestDiveTime &&
         execution.canRun(thread) && thread.pending->kind != OpKind::Exit) {
    execution.run(repeatLastRead(execution, thread, first.idleEvents));
    const bool isBack = thread.repeat.since != kNoVisit && thread.repeat.site == first.site;
    const bool isPatient = execution.program().remainingWait(thread) != 0;
    if (!isBack && !isPatient && thread.status != Status::Stopped) continue;
    const std::uint32_t depth = thread.events - history.loopBegan;
    for (const MemoryAccess& access : std::exchange(history.unseen, {}))
      watched_.push_back({&thread, awaited, first.site, depth, access});
    if (isBackOff && (isPatient || execution.view().faults.size() != faults)) {
      watched_.push_back({.site = first.site, .depth = depth, .matters = true});
      break;
    }
  }
}

// Any other thread's write counts, as the log does not say when it was made. The end of a lifetime counts if
// it may come between the thread's first and last look at the location that it awaits.
bool SlowPaths::mayRace(const LateAccess& late, const Execution& execution,
                        std::span<const WriteView> writes) {
  const Program& program = execution.program();
  const Graph& graph = execution.trail().graph;
  const ThreadView& thread = *late.thread;
  if (std::ranges::find(execution.threads(), &thread) == execution.threads().end()) return false;
  const ThreadOrigin origin = program.originOf(thread);
  if (late.access.writes && !origin.region.contains(late.access.address) &&
      !origin.heap.contains(late.access.address))
    return true;
  const auto overwrites = [&](const WriteView& write) {
    if (write.thread == thread.id) return false;
    const std::uintptr_t end = std::min(late.access.address + late.access.size, write.word + 8);
    for (std::uintptr_t byte = std::max(late.access.address, write.word); byte < end; ++byte) {
      if ((write.mask >> 8 * (byte - write.word) & 1) != 0) return true;
    }
    return false;
  };
  if (std::ranges::any_of(writes, overwrites)) return true;
  return program.isOverwritten(
      {late.access.address, late.access.address + 1}, [&](ThreadId writer, EventId step) {
        if (writer == thread.id) return false;
        EventId first = 0;
        EventId last = 0;
        for (EventId id = thread.epoch; id != 0 && graph[id].thread() == thread.id; id = graph[id].previous) {
          if (graph[id].reads && graph[id].location == late.awaited) first = id, last = std::max(last, id);
        }
        return first != 0 && graph.happensBefore(graph[first].previous)[writer] <= step &&
               !graph.contains(graph.happensBefore(step), last);
      });
}

void SlowPaths::check(Execution& execution, Results& results) {
  if (!results.progress.findings.empty()) return;
  if (!unexamined_.empty()) {
    execution.runAside([&] {
      for (const auto& [loop, plan] : std::exchange(unexamined_, {})) {
        examined_.insert(loop);
        examine(execution, loop, plan);
      }
      unexamined_.clear();
    });
  }
  results.progress.tally.caveats.insert(caveats_.begin(), caveats_.end());
  if (watched_.empty()) return;
  const std::vector<WriteView> writes = execution.program().plainWrites(0);
  for (const LateAccess& late : watched_) {
    const auto known = depths.find(late.site);
    if ((known == depths.end() || known->second < late.depth) &&
        (late.matters || mayRace(late, execution, writes)))
      results.learn({FactKind::SlowPath, {late.site, late.depth}});
  }
}

}  // namespace heddle
