#include "reductions/states/counters.hpp"

#include <cmath>
#include <unordered_set>

#include "reductions/loops/running_alone.hpp"

namespace heddle::states {
namespace {

/// A count that ends or comes round sooner is worth its states.
constexpr std::uint64_t kLongCount = 64;
/// The thread may have been about to leave its loop each time.
constexpr int kMostShortRuns = 16;

struct LoneRun {
  bool isEndless = false;
  bool comesRound = false;
  std::uint64_t laps = 0;  ///< With distinct locals.
  std::set<std::uint32_t> sites;
  IgnoredLocals changes;
};

// An int and its neighbour may share a word, and a count may not yet have reached its upper bits.
std::uint64_t halvesOf(std::uint64_t difference) {
  constexpr std::uint64_t kLowHalf = 0xffffffff;
  return ((difference & kLowHalf) != 0 ? kLowHalf : 0) | ((difference & ~kLowHalf) != 0 ? ~kLowHalf : 0);
}

LoneRun followCount(Execution& execution, const ThreadView& thread) {
  const Repeat first = thread.repeat;
  LoneRun run;
  std::map<const void*, std::vector<std::uint64_t>> lastSeen;
  std::unordered_set<std::uint64_t> heads;
  bool isWarm = false;  // The first lap may still hold what was read before.
  const bool lasts = runAlone(execution, thread, Repeat::kEndlessEvents, [&] {
    const Pending pending = execution.pending(thread);
    execution.run(pending,
                  timingOut(execution, pending, repeatLastRead(execution, thread, first.idleEvents)));
    if (thread.status != Status::Ready || thread.repeat.since == kNoVisit) return true;
    if (execution.stopping(thread) != nullptr) return run.isEndless = run.comesRound = true, false;
    const bool isAtHead = thread.repeat.site == first.site;
    if (isAtHead && thread.repeat.idleEvents == 0) return false;
    if (!(isWarm |= isAtHead)) return true;
    const Locals locals = execution.program().localsOf(thread);
    run.sites.insert(thread.repeat.site);
    std::vector<std::uint64_t>& before = lastSeen[locals.place];
    std::uint64_t hash = 0;
    for (std::size_t index = 0; index < before.size(); ++index) {
      hash = mix(hash, locals.words[index]);
      if (before[index] != locals.words[index])
        run.changes[locals.place][index] |= halvesOf(before[index] ^ locals.words[index]);
    }
    before = locals.words;
    if (!isAtHead) return true;
    run.comesRound = !heads.insert(hash).second;
    run.laps = heads.size();
    return true;
  });
  run.isEndless |= lasts && thread.repeat.since != kNoVisit && thread.repeat.idleEvents != 0;
  return run;
}

}  // namespace

void Counters::examine(const ThreadView& thread) {
  const std::uint32_t site = thread.repeat.site;
  const EventId start = execution_.size();
  const ScopedObserver unobserved(execution_.program(), nullptr);
  execution_.findLoopsByStates(false);
  LoneRun run;
  try {
    run = followCount(execution_, thread);
  } catch (const Uncheckable&) {
    execution_.view().refusal.reset();  // The search will meet it for itself.
  }
  execution_.findLoopsByStates(true);
  execution_.stutters().slowPaths.forgetUnexamined();
  execution_.returnTo(start);
  if (!run.isEndless && run.laps < kLongCount && ++shortRuns_[site] < kMostShortRuns) return;
  settledSites_.insert(site);
  if (!run.isEndless || run.laps < kLongCount) return;
  loops_.insert(shortLine(execution_.lineOf(thread)));
  longestPeriod_ = std::max(longestPeriod_, run.comesRound ? static_cast<double>(run.laps) : HUGE_VAL);
  if (!leavesOut_) return;
  settledSites_.merge(run.sites);
  for (const auto& [place, words] : run.changes) {
    for (const auto& [index, bits] : words) execution_.view().ignoredLocals[place][index] |= bits;
  }
  execution_.countUse(Pruning::IdleLoops);
}

}  // namespace heddle::states
