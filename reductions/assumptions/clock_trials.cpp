#include "reductions/assumptions/clock_trials.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "reductions/assumptions/footprint.hpp"
#include "reductions/assumptions/stall_lengths.hpp"
#include "reductions/assumptions/visible_steps.hpp"

namespace heddle {
namespace {

/// Until they have taken this much, each run has every rung tried.
constexpr std::uint64_t kThoroughTrialWork = 100'000;
/// A sample of more events is only bisected: a scan would cost as much as dozens of others.
constexpr std::size_t kLongSample = 50'000;
/// Of a thread's readings at one site, trials stall the first few and the last. The rest get as much work
/// again.
constexpr std::uint32_t kStalledReadingsPerSite = 3;
constexpr std::size_t kMostLengthsPerSite = 4;
/// Of readings that are made late together.
constexpr std::size_t kMostGroups = 128;
/// Readings further apart than this change places only by a stall.
constexpr Nanoseconds kLongestSkew = 500'000;

class ClockTrials {
 public:
  ClockTrials(Execution& execution, Plan& plan, bool approximates)
      : execution_(execution), plan_(plan), approximates_(approximates && VisibleSteps::applyTo(execution)) {}

  std::vector<Fact> run(bool failed) {
    const bool frozen = time_.frozen;
    comparesMemory_ = (!failed || execution_.settings().keepGoing) && !approximates_;
    if (frozen) record(Footprint::mayCount(execution_));
    const Record whileFrozen = std::exchange(usual_, {});
    time_.frozen = false;
    record(true);
    const bool meetsGoal = std::ranges::any_of(view_.recentGoals, [](auto goal) { return goal.second; });
    if (!view_.status->dropped)
      execution_.clockTrials().triedGoals.insert(view_.recentGoals.begin(), view_.recentGoals.end());
    if (frozen && (usual_.steps != whileFrozen.steps ? !thaw() : usual_.differenceFrom(whileFrozen) != 0))
      return {{FactKind::TimeMatters}};
    // A hand-written schedule has no statement for a stall.
    if (!view_.cooperative) {
      if (!time_.ordered && orderMatters(failed, meetsGoal)) facts_.push_back({FactKind::OrderedReadings});
      if (!failed || execution_.settings().keepGoing) findStalls();
    }
    const bool triesStalls = !view_.cooperative && execution_.settings().stalls != 0 && !failed;
    if (!facts_.empty() || (frozen && !triesStalls && anyStallMatters()))
      facts_.push_back({FactKind::TimeMatters});
    return facts_;
  }

 private:
  /// Tells how a trial first differs from the run; 0 if it does not.
  using Divergence = std::uint64_t;

  struct Record {
    std::vector<std::uint64_t> steps;
    std::unique_ptr<Footprint> memory;

    /// Of one that has the same steps.
    [[nodiscard]] Divergence differenceFrom(const Record& other, bool hasLongestStall = false) const {
      if (!memory || !other.memory) return 0;
      // What a shorter stall shows too must not make the longest seem to differ from it.
      const Divergence difference = memory->differenceFrom(*other.memory, false);
      return difference == 0 && hasLongestStall ? memory->differenceFrom(*other.memory, true) : difference;
    }
  };

  [[nodiscard]] std::uint64_t digestOfStep() const {
    return mix(digestOfOutcome(execution_) + execution_.graph()[execution_.size()].writes,
               digestOfRequest(execution_, execution_.current()));
  }

  /// Takes the plan from a frozen clock to one that moves. False if that changes a visible step.
  bool thaw() {
    if (!approximates_) return false;
    time_.frozen = true;
    VisibleSteps whileFrozen(execution_, plan_);
    time_.frozen = false;
    std::optional<Plan> thawed = whileFrozen.repeat();
    if (!thawed) return false;
    plan_ = std::move(*thawed);
    record(false);
    return true;
  }

  bool differsVisibly(ClockTrial& trial) {
    if (!approximates_) return true;
    if (!visibleSteps_) visibleSteps_.emplace(execution_, plan_);
    time_.trial = &trial;
    const bool differs = !visibleSteps_->repeat();
    time_.trial = nullptr;
    return differs;
  }

  /// It ends at the first step that differs from the usual run's, if there is such a run.
  Record play(ClockTrial& trial, bool withMemory, Nanoseconds shift = 0) {
    const UncountedGoals goals(view_);
    restartForComparison(execution_);
    if (shift != 0) trial.beginning = execution_.program().timeSetBy(execution_.current().id) + shift;
    Record made;
    if (comparesMemory_ && withMemory) made.memory = std::make_unique<Footprint>(execution_, repeatOf(trial));
    const ScopedObserver observing(execution_.program(), made.memory.get());
    time_.trial = &trial;
    try {
      for (std::size_t index = 0; index < plan_.size(); ++index) {
        execution_.run(plan_[index]);
        made.steps.push_back(digestOfStep());
        if (made.memory) made.memory->addEvent();
        if (index < usual_.steps.size() && made.steps[index] != usual_.steps[index]) break;
      }
    } catch (const Uncheckable&) {
      view_.refusal.reset();
      made.steps.push_back(0);
      made.memory.reset();
    }
    time_.trial = nullptr;
    return made;
  }

  Footprint::Repeat repeatOf(const ClockTrial& trial) {
    return [this, trial, frozen = time_.frozen](Nanoseconds shift) {
      ClockTrial later = trial;
      const bool wasFrozen = std::exchange(time_.frozen, frozen);
      Record made = play(later, true, shift);
      time_.frozen = wasFrozen;
      return std::move(made.memory);
    };
  }

  void record(bool withMemory) {
    ClockTrial trial;
    usual_ = {};
    usual_ = play(trial, withMemory);
    readings_ = std::move(trial.readings);
  }

  Divergence diverge(ClockTrial trial) {
    return divergenceOf(play(trial, Footprint::mayCount(execution_)), trial);
  }

  Divergence divergenceOf(const Record& made, ClockTrial& trial) {
    if (made.steps == usual_.steps)
      return made.differenceFrom(usual_, trial.stall >= std::max(ladder_.back(), kLongestSkew + 1));
    return differsVisibly(trial) ? mix(made.steps.size(), made.steps.back()) | 1 : 0;
  }

  // Causal time may contradict the order in which a run's loads and stores came, and so fail or meet a goal
  // where no real clock would.
  bool orderMatters(bool failed, bool meetsGoal) {
    std::map<ThreadId, Nanoseconds> ticks;
    Nanoseconds allTicks = 0;
    for (const auto& [id, reading] : readings_) ticks[id.first] += reading.tick, allTicks += reading.tick;
    if (ticks.size() < 2) return false;
    if ((failed || meetsGoal) && diverge({.followsTheRun = true}) != 0) return true;
    const std::vector<ReadingId> sampled = sampledReadings();
    if (!failed && stalls() < execution_.settings().stalls && spreadingMatters(sampled)) return true;
    for (const auto& [stalled, reading] : readings_) {
      for (const ReadingId& id : sampled) {
        if (reading.stall != 0 && id.first != stalled.first &&
            diverge({.heldUp = id, .stall = reading.stall}) != 0)
          return true;
      }
    }
    return std::ranges::any_of(ticks, [&](const auto& own) {
      const auto& [id, first] = *readings_.lower_bound({own.first, 0});
      return diverge({.heldUp = id, .stall = first.stall + std::min(allTicks - own.second, kLongestSkew)}) !=
             0;
    });
  }

  // One stall makes every later reading late, in any thread: those that are later in this run, or in another
  // order any one of each thread's. Only those that decide something are tried together.
  bool spreadingMatters(const std::vector<ReadingId>& sampled) {
    const Nanoseconds stall = ladder_.back();
    std::map<ThreadId, std::vector<ReadingId>> decisive;
    for (const ReadingId& id : sampled) {
      ClockTrial trial{.heldUp = id, .stall = stall};
      const Record alone = play(trial, true);
      if (divergenceOf(alone, trial) != diverge({.heldUp = id, .stall = stall, .followsTheRun = true}))
        return true;
      if (alone.steps == usual_.steps && alone.memory && usual_.memory &&
          alone.memory->showsBranchFrom(*usual_.memory))
        decisive[id.first].push_back(id);
    }
    std::vector<std::set<ReadingId>> groups(1);
    for (const auto& [thread, ids] : decisive) {
      const std::size_t earlier = groups.size();
      for (const ReadingId& id : ids) {
        for (std::size_t index = 0; index < earlier && groups.size() < kMostGroups; ++index)
          groups.emplace_back(std::set(groups[index])).insert(id);
      }
    }
    return std::ranges::any_of(groups, [&](const std::set<ReadingId>& group) {
      return group.size() > 1 && isWithinBudget() && learnFromGroup(group);
    });
  }

  // Few orders of readings may show it, and not every run is tried, so the stalls are learnt here.
  bool learnFromGroup(const std::set<ReadingId>& group) {
    const auto isHarmless = [&](Nanoseconds stall) {
      ClockTrial trial{.stall = stall, .lateTogether = group};
      return play(trial, false).steps == usual_.steps;
    };
    if (isHarmless(ladder_.back())) return false;
    const Nanoseconds shortest = *std::partition_point(ladder_.begin(), ladder_.end() - 1, isHarmless);
    for (const ReadingId& id : group) learnStall(readings_.at(id).site, shortest);
    return true;
  }

  // Ticks alone end a loop that waits for a deadline, in time.
  bool anyStallMatters() {
    return std::ranges::any_of(sampledReadings(), [&](ReadingId id) {
      return diverge({.heldUp = id, .stall = kLongestStall}) != 0;
    });
  }

  [[nodiscard]] std::vector<ReadingId> sampledReadings() const {
    std::map<std::pair<ThreadId, std::uint32_t>, std::vector<ReadingId>> bySite;
    for (const auto& [id, reading] : readings_) {
      std::vector<ReadingId>& ids = bySite[{id.first, reading.site}];
      if (ids.size() > kStalledReadingsPerSite) ids.pop_back();
      ids.push_back(id);
    }
    std::vector<ReadingId> sampled;
    for (const auto& [site, ids] : bySite) sampled.insert(sampled.end(), ids.begin(), ids.end());
    return sampled;
  }

  [[nodiscard]] std::uint32_t stalls() const {
    return std::ranges::count_if(readings_, [](const auto& entry) { return entry.second.stall != 0; });
  }

  void findStalls() {
    for (const auto& [id, reading] : readings_) {
      if (reading.stall != 0) findLengths(id, reading);
    }
    if (stalls() >= execution_.settings().stalls) return;
    const std::uint64_t workBefore = view_.work();
    const std::vector<ReadingId> sampled = sampledReadings();
    for (const ReadingId& id : sampled) findLengths(id, readings_.at(id));
    const std::uint64_t workLimit = view_.work() + std::max(view_.work() - workBefore, kThoroughTrialWork);
    for (const auto& [id, reading] : readings_) {
      if (view_.work() < workLimit && std::ranges::find(sampled, id) == sampled.end() &&
          diverge({.heldUp = id, .stall = ladder_.back()}) != 0)
        findLengths(id, reading);
    }
    // Several stalls may change what no single one does.
    if (stalls() + 1 == execution_.settings().stalls || !facts_.empty() ||
        diverge({.stall = ladder_.back(), .stallsEveryReading = true}) == 0)
      return;
    for (const auto& [id, reading] : readings_) {
      if (lengths_[reading.site].empty()) learnStall(reading.site, ladder_.back());
    }
  }

  void learnStall(std::uint32_t site, Nanoseconds length) {
    lengths_[site].insert(length);
    facts_.push_back({FactKind::Stall, {site, static_cast<std::uint64_t>(length)}});
  }

  // Learns the shortest stall for each way in which this reading can turn the run, and that none known does.
  // It bisects between lengths that differ. A site's first reading has every rung tried, as have
  // those of the first runs.
  void findLengths(ReadingId id, const Reading& reading) {
    const std::set<Nanoseconds>& known = lengths_[reading.site];
    if (known.size() >= kMostLengthsPerSite) return;
    std::map<std::size_t, Divergence> results;
    const auto tryRung = [&](std::size_t rung) {
      const auto [entry, isNew] = results.try_emplace(rung);
      if (isNew && ladder_[rung] != reading.stall)
        entry->second = diverge({.heldUp = id, .stall = ladder_[rung]});
      return entry->second;
    };
    const bool isLongSample =
        execution_.settings().strategy != StrategyKind::Exhaustive && plan_.size() > kLongSample;
    const bool scans =
        !isLongSample && (execution_.clockTrials().scannedSites.insert(reading.site).second ||
                          execution_.clockTrials().work + view_.work() - workBefore_ < kThoroughTrialWork);
    std::set<Divergence> covered;
    for (std::size_t rung = 0; rung < ladder_.size(); ++rung) {
      const bool isKnown = rung == 0 || known.contains(ladder_[rung]);
      if (isKnown) covered.insert(tryRung(rung));
      if (rung + 1 == ladder_.size() || (scans && (isWithinBudget() || rung % kRungs.size() == 1)))
        tryRung(rung);
    }
    for (auto low = results.begin(); std::next(low) != results.end();) {
      const auto high = std::next(low);
      if (low->second != high->second && low->first + 1 != high->first) {
        tryRung((low->first + high->first) / 2);
      } else {
        ++low;
      }
    }
    const auto learn = [&](const auto& result) {
      if (known.size() >= kMostLengthsPerSite || !covered.insert(result.second).second) return;
      learnStall(reading.site, ladder_[result.first]);
    };
    learn(*std::ranges::find(results, results.rbegin()->second,
                             [](const auto& result) { return result.second; }));
    std::ranges::for_each(results, learn);
    if (scans && !time_.ordered && facts_.empty() &&
        readings_.begin()->first.first != readings_.rbegin()->first.first)
      findSpreadingLength(id, reading, results);
  }

  // A stall of some lengths, but not the longest, may matter only once another thread's reading is late too.
  void findSpreadingLength(ReadingId id, const Reading& reading,
                           const std::map<std::size_t, Divergence>& alone) {
    for (const auto& [rung, divergence] : alone) {
      if (rung == 0 || !(isWithinBudget() || rung % kRungs.size() == 1) ||
          diverge({.heldUp = id, .stall = ladder_[rung], .followsTheRun = true}) == divergence)
        continue;
      facts_.push_back({FactKind::OrderedReadings});
      return learnStall(reading.site, ladder_[rung]);
    }
  }

  [[nodiscard]] bool isWithinBudget() const { return view_.work() - workBefore_ < kFreeTrialWork / 4; }

  Execution& execution_;
  Plan& plan_;
  bool approximates_;
  ProgramView& view_ = execution_.view();
  TimeModel& time_ = view_.time;
  const std::uint64_t workBefore_ = view_.work();
  const std::vector<Nanoseconds> ladder_ = ladderOf(execution_.settings());
  std::map<std::uint32_t, std::set<Nanoseconds>> lengths_ = time_.stalls;
  bool comparesMemory_ = false;
  Record usual_;
  std::optional<VisibleSteps> visibleSteps_;
  std::map<ReadingId, Reading> readings_;
  std::vector<Fact> facts_;
};

}  // namespace

std::vector<Fact> tryOtherClocks(Execution& execution, Plan& plan, bool approximates, bool failed) {
  return ClockTrials(execution, plan, approximates).run(failed);
}

}  // namespace heddle
