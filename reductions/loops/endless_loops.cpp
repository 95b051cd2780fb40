#include "reductions/loops/endless_loops.hpp"

#include <algorithm>
#include <tuple>

#include "reductions/loops/running_alone.hpp"

namespace heddle {
namespace {

constexpr EventId kEventsToFindHead = 4096;
/// A loop that starts threads would run out of them long before it seemed endless by its events.
constexpr std::uint32_t kEndlessThreads = 512;

/// A place that a thread keeps coming back to.
struct LoopPlace {
  Repeat repeat;  ///< At the last visit.
  Backtrace stack;
  EventId longestLap = 0;
  std::uint32_t lateVisits = 0;  ///< In the second half of the experiment.
  bool loads = false;
};

struct Experiment {
  std::map<std::uint32_t, LoopPlace> places;
  bool endless = false;
  bool listens = false;  ///< The loop pauses, locks, or reads what it does not write.

  /// An inner loop's places have shorter laps. Of the outermost's, a load is likely to be the condition.
  [[nodiscard]] const LoopPlace* head() const {
    const auto rank = [](const auto& entry) {
      const LoopPlace& place = entry.second;
      return std::tuple(place.lateVisits > 1, place.longestLap, place.loads, place.repeat.laps);
    };
    const auto best = std::ranges::max_element(places, {}, rank);
    return best == places.end() || best->second.lateVisits <= 1 ? nullptr : &best->second;
  }
};

/// Whether it has gone round that often on a stale value, with as many threads started.
bool keepsStartingThreads(Execution& execution, const ThreadView& thread) {
  const Graph& graph = execution.graph();
  if (graph.threads() < kEndlessThreads || thread.repeat.laps < kEndlessThreads) return false;
  bool spawns = false;
  bool isStale = false;
  for (EventId id = thread.epoch; id > thread.repeat.since; id = graph[id].previous) {
    spawns |= graph[id].kind == OpKind::Spawn;
    isStale |= graph[id].reads && graph[id].notMoMaximal;
  }
  return spawns && isStale;
}

// Only coherence is heeded. The model's full check of a stale read takes time in proportion to the run.
Decision moveThatKeepsLooping(Execution& execution, const ThreadView& thread) {
  const Pending pending = execution.pending(thread);
  Decision decision = execution.newest(pending);
  if (pending.operation->kind == OpKind::Load)
    decision.source = execution.semantics().model.oldestVisible(execution.graph(), pending);
  return timingOut(execution, pending, decision);
}

Experiment experimentOn(Execution& execution, const ThreadView& thread, EventId events) {
  Experiment experiment;
  const EventId start = execution.size();
  experiment.endless = runAlone(execution, thread, events, [&] {
    const bool isLate = execution.size() > start + events / 2;
    if (thread.repeat.since != kNoVisit) {
      LoopPlace& place = experiment.places[thread.repeat.site];
      place.repeat = thread.repeat;
      place.loads = thread.pending->kind == OpKind::Load;
      if (isLate && place.lateVisits++ == 0) place.stack = execution.program().stackOf(thread);
      if (isLate) place.longestLap = std::max(place.longestLap, execution.size() - thread.repeat.since);
    }
    const Action action = thread.pending->action;
    execution.run(moveThatKeepsLooping(execution, thread));
    const Event& event = execution.graph()[execution.size()];
    experiment.listens |= isLate && (action == Action::Yield || action == Action::Lock ||
                                     event.cause == Cause::TimeOut || (event.reads && event.source <= start));
    return true;
  });
  execution.returnTo(start);
  return experiment;
}

}  // namespace

std::optional<Fact> EndlessLoops::examine(Execution& execution, const ThreadView& thread) {
  const Repeat repeat = thread.repeat;
  const Stutters& stutters = execution.stutters();
  if (!execution.uses(Pruning::IdleLoops) || stutters.cutSites.contains(repeat.site)) return std::nullopt;
  const Fact idlesHere{FactKind::IdleLoop, {repeat.site}};
  if (repeat.inEndlessStep) return idlesHere;
  if (keepsStartingThreads(execution, thread)) return Fact{FactKind::BusyLoop, {repeat.site}};
  // A sampler lets the other threads run anyway.
  const bool experiments = execution.settings().strategy == StrategyKind::Exhaustive &&
                           !execution.view().cooperative &&
                           execution.size() + Repeat::kEndlessEvents < execution.settings().maxSteps;
  const bool isDue =
      experiments && repeat.laps > harmlessLaps_[repeat.site] && execution.stopping(thread) == nullptr;
  if ((!isDue && !repeat.seemsEndless()) || stutters.wasCutWithin(thread, Repeat::kEndlessEvents))
    return std::nullopt;

  const Experiment experiment =
      experiments ? experimentOn(execution, thread, Repeat::kEndlessEvents) : Experiment{};
  if (const LoopPlace* head = experiment.endless ? experiment.head() : nullptr) {
    if (head->repeat.idleEvents > Repeat::kEndlessEvents / 2)
      return Fact{FactKind::IdleLoop, {head->repeat.site}};
    if (experiment.listens) return Fact{FactKind::BusyLoop, {head->repeat.site}};
  }
  harmlessLaps_[repeat.site] = std::uint64_t{2} * repeat.laps;
  for (const auto& [site, place] : experiment.places)
    harmlessLaps_[site] = std::uint64_t{2} * place.repeat.laps;
  return repeat.seemsEndless() ? std::optional(idlesHere) : std::nullopt;
}

std::optional<Fact> EndlessLoops::examineAtLimit(Execution& execution, const ThreadView& thread) {
  const auto isPassedOver = [&](const ThreadView& other) {
    return &other != &thread && execution.canRun(other) && execution.stopping(other) == nullptr;
  };
  if (!execution.uses(Pruning::IdleLoops) || execution.view().cooperative ||
      thread.events < Repeat::kEndlessEvents || execution.findLiveThread(isPassedOver) == nullptr) {
    return std::nullopt;
  }
  const Experiment experiment = experimentOn(execution, thread, kEventsToFindHead);
  const LoopPlace* head = experiment.endless ? experiment.head() : nullptr;
  return head != nullptr ? std::optional(Fact{FactKind::BusyLoop, {head->repeat.site}}) : std::nullopt;
}

SourceLine EndlessLoops::headOfLoop(Execution& execution, const ThreadView& thread) {
  if (execution.stopping(thread) != nullptr) return execution.lineOf(thread);
  const Experiment experiment = experimentOn(execution, thread, kEventsToFindHead);
  const LoopPlace* head = experiment.head();
  return head != nullptr ? execution.names().userLine(head->stack) : execution.lineOf(thread);
}

}  // namespace heddle
