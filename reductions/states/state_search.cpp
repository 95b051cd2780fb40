#include "reductions/states/state_search.hpp"

#include <algorithm>

#include "reductions/assumptions/fact.hpp"
#include "reductions/states/analysis/cycles.hpp"
#include "reductions/states/analysis/ignorance.hpp"
#include "reductions/states/analysis/witnesses.hpp"
#include "reductions/states/exploration.hpp"
#include "reductions/states/teamwork.hpp"
#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace states {
namespace {

/// How long each thread is given to show that it spins, in events and in turns.
constexpr int kEventsToSpin = 2000;
constexpr int kTurnsToSpin = 20;
/// An unfinished graph is analysed at this many states, and again whenever it has grown by the factor.
constexpr StateId kFirstPreview = 1000;
constexpr StateId kGrowthBetweenPreviews = 6;
/// For each state, among all the hazards of one kind. The search can't pause in them, and others wait.
constexpr std::uint64_t kComparisonsInPreview = 1000;
/// A smaller graph is analysed in less time than a helper takes to start.
constexpr StateId kStatesToAnalyseTogether = 10'000;
/// With a counter in every state, which overrates it.
constexpr double kFeasibleStates = 20'000'000;

/// Those that may strike.
struct Hazards {
  std::vector<Hazard> eagerness, races, staleness;
};

/// Of an unfinished graph, only what is found counts, and not what can't be ruled out in time.
enum class Analysis : bool { Preview, Final };

bool mayStrike(const Witness& witness, Analysis analysis) {
  return analysis == Analysis::Final ? witness.outcome != Witness::None : witness.outcome == Witness::Found;
}

class StateSearch final : public Strategy {
 public:
  explicit StateSearch(Execution& execution) : execution_(execution) {
    if (execution.uses(Pruning::CoarseViews)) staleness_.coarse.emplace();
  }

  Work explore(const Work& work, Results& results) override {
    if (results.knownFacts() != facts_) exploration_.reset();
    facts_ = results.knownFacts();
    precision_.approximates = hasFact(facts_, FactKind::Approximate);
    if (!exploration_) precision_.counters.emplace(execution_, precision_.approximates);
    execution_.checkRulesAtEachStep(true);
    execution_.findLoopsByStates(true);
    bool isOver = true;
    try {
      isOver = search(results);
    } catch (const HandOver& handOver) {
      results.progress.tally.limits.insert("The state search stopped, since " + handOver.reason + ".");
    }
    precision_.approximates ? nameApproximations(results) : offerFallback(results);
    if (isOver) exploration_.reset(), precision_.counters.reset();
    execution_.settleGoals(true);
    execution_.restart();
    execution_.findLoopsByStates(false);
    return isOver ? Work{} : work;
  }

  reply::Forecast estimate(const request::Estimate& /*request*/) override { return {}; }

 private:
  bool search(Results& results) {
    for (;;) {
      try {
        if (!exploration_) {
          exploration_.emplace(execution_, contention_, precision_,
                               results.crew != nullptr && trustsHelpers_);
          nextPreview_ = kFirstPreview;
          exploration_->warmUp(results);
        }
        if (states::explore(execution_, *exploration_, results, nextPreview_)) {
          if (analyse(results)) return true;
        } else if (exploration_->graph().size() >= nextPreview_ && results.progress.facts.empty()) {
          preview(results);
        } else {
          return false;
        }
      } catch (const Exploration::StartAgain&) {
        exploration_.reset();
      } catch (const Exploration::ClockMoved&) {
        if (precision_.approximates) throw HandOver{"the result depends on the clock"};
        precision_.followsTime = true;
        staleness_.coarse.reset();
        exploration_.reset();
      } catch (const Crew::Lost&) {
        trustsHelpers_ = false;
        results.crew->dismiss();
        exploration_.reset();
      } catch (const std::bad_alloc&) {
        throw HandOver{"the system has refused it more memory"};
      } catch (const HandOver&) {
        if (!results.progress.findings.empty() || !refineViews()) throw;
      } catch (const Uncheckable&) {
        if (!refineViews()) throw;
        execution_.view().refusal.reset();
      }
    }
  }

  void offerFallback(Results& results) {
    if (!precision_.counters->loops().empty() || execution_.clockTrials().onlyInvisibleStepsMatter)
      results.progress.fallback.insert(spell({FactKind::Approximate}, execution_.names()));
  }

  void nameApproximations(Results& results) {
    if (execution_.view().hasReadClock) results.progress.tally.assumptions.insert(kApproximateTime);
    for (const std::string& line : precision_.counters->loops()) {
      results.progress.tally.assumptions.insert(
          "The loop at " + line + " counts its turns while it waits, and only a few counts were tried.");
    }
  }

  /// Whatever goes wrong under coarse views may be their doing. False if there are none.
  bool refineViews() {
    if (!exploration_ || !exploration_->views().isCoarse()) return false;
    staleness_.coarse.reset();
    exploration_.reset();
    return true;
  }

  /// Its paths are real, so what they show need not wait for the end.
  void preview(Results& results) {
    nextPreview_ *= kGrowthBetweenPreviews;
    const Components components(exploration_->graph());
    const Hazards hazards = findHazards(components, results);
    noteContention(hazards);
    findRaces(hazards, components, results, Analysis::Preview);
    coverStaleReads(hazards.staleness, components, results, Analysis::Preview);
  }

  Crew* crewForAnalysis(const Results& results) {
    return trustsHelpers_ && exploration_->graph().size() >= kStatesToAnalyseTogether ? results.crew
                                                                                      : nullptr;
  }

  Hazards findHazards(const Components& components, const Results& results,
                      const std::function<void()>& meanwhile = {}) {
    const StateGraph& graph = exploration_->graph();
    Hazards hazards{eagernessHazards(graph), raceHazards(graph), stalenessHazards(graph, execution_.model())};
    const std::array kinds{&hazards.eagerness, &hazards.races, &hazards.staleness};
    std::vector<Hazard*> all;
    for (std::vector<Hazard>* kind : kinds) {
      for (Hazard& hazard : *kind) all.push_back(&hazard);
    }
    keepSinksThatMayStrike(graph, components, std::move(all), crewForAnalysis(results), meanwhile);
    for (std::vector<Hazard>* kind : kinds)
      std::erase_if(*kind, [](const Hazard& hazard) { return hazard.sinks.empty(); });
    return hazards;
  }

  void noteContention(const Hazards& hazards) {
    for (const Hazard& hazard : hazards.eagerness)
      contention_.add(exploration_->graph().labels()[hazard.sources.front().label].eagerSite);
  }

  void findRaces(const Hazards& hazards, const Components& components, Results& results, Analysis analysis) {
    for (const Hazard& hazard : hazards.races) {
      const Witness witness =
          findStrike(exploration_->graph(), components, hazard, allowance(analysis, hazards.races.size(), 1));
      if (mayStrike(witness, analysis)) showRace(witness, results);
    }
  }

  /// False if there is more to explore.
  bool analyse(Results& results) {
    StateGraph& graph = exploration_->graph();
    const Components components(graph);
    if (reopenContended(components)) return false;
    Cycles cycles;
    const Hazards hazards = findHazards(components, results, [&] { cycles = findCycles(graph, components); });
    for (const Site site : cycles.ignoring) contention_.add(site);
    noteContention(hazards);
    if (reopenContended(components)) return false;
    const bool hasGoals = !execution_.view().goals.empty() || !results.progress.tally.goals.empty();
    if (hasGoals && std::ranges::count(components.states(), StateGraph::kDropped) != 0)
      throw HandOver{"a goal may have been met in an execution that does not count"};
    if (!cycles.ignoring.empty()) throw HandOver{"a step has no end"};
    if (!cycles.last.empty()) {
      if (execution_.settings().patience)
        throw HandOver{"a thread spins while a wait may outlast --patience"};
      for (const StateId state : cycles.last) graph[state].isLast = true;
      exploration_->reopen(cycles.last);
      return false;
    }
    findRaces(hazards, components, results, Analysis::Final);
    if (cycles.livelock) showLivelock(*cycles.livelock, results);
    coverStaleReads(hazards.staleness, components, results, Analysis::Final);
    if (exploration_->views().isCoarse()) execution_.countUse(Pruning::CoarseViews);
    if (precision_.approximates && !precision_.counters->loops().empty() && !execution_.view().hasReadClock &&
        precision_.counters->longestPeriod() * graph.size() < kFeasibleStates)
      throw HandOver{"a search that keeps every count is within reach"};
    return true;
  }

  /// For each of so many searches, of which some run `atOnce`.
  Allowance allowance(Analysis analysis, std::size_t searches, std::size_t atOnce) {
    Allowance each{memoryShare(execution_.settings()) / 4 / atOnce};
    if (analysis == Analysis::Preview)
      each.comparisons = kComparisonsInPreview * exploration_->graph().size() / searches;
    return each;
  }

  bool reopenContended(const Components& components) {
    const StateGraph& graph = exploration_->graph();
    const std::vector<bool> isVoid =
        graph.transitionsWith([&](LabelId id) { return contention_.contains(graph.labels()[id].eagerSite); });
    std::vector<StateId> states;
    std::ranges::copy_if(components.states(), std::back_inserter(states), [&](StateId state) {
      return std::ranges::any_of(graph.edges(state), [&](Edge edge) { return isVoid[edge.transition]; });
    });
    if (states.empty()) return false;
    exploration_->reopen(std::move(states));
    return true;
  }

  bool seemsRobust(const std::vector<Hazard>& hazards, const Components& components, const Results& results,
                   Analysis analysis) {
    Crew* crew = crewForAnalysis(results);
    const Allowance each =
        allowance(analysis, hazards.size(),
                  crew == nullptr ? 1 : std::min<std::size_t>(crew->vacancies() + 1, hazards.size()));
    const Pages answer(1, crew != nullptr);
    auto& isInDoubt = *answer.as<std::atomic<bool>>();
    runJobs(crew, hazards.size(), [&](std::size_t index) {
      if (!isInDoubt &&
          mayStrike(findNonRobustness(exploration_->graph(), components, hazards[index], each), analysis))
        isInDoubt = true;
    });
    return !isInDoubt;
  }

  /// Starts again with more views, unless those that there are suffice.
  void coverStaleReads(const std::vector<Hazard>& hazards, const Components& components,
                       const Results& results, Analysis analysis) {
    const StateGraph& graph = exploration_->graph();
    if (exploration_->views().empty() && hazards.empty()) return;
    if (exploration_->views().empty() && execution_.uses(Pruning::Robustness) &&
        seemsRobust(hazards, components, results, analysis)) {
      if (analysis == Analysis::Final) execution_.countUse(Pruning::Robustness);
      return;
    }
    bool grew = false;
    for (const Hazard& hazard : hazards) grew |= cover(hazard);
    const bool hasFences = std::ranges::any_of(
        graph.labels(), [](const Label& label) { return label.operation.kind == OpKind::Fence; });
    if (hasFences && !std::exchange(staleness_.hasFences, true)) grew |= !staleness_.coarse;
    if (grew) throw Exploration::StartAgain{};
  }

  /// False if the views have covered it already.
  bool cover(const Hazard& hazard) {
    const std::span<const Label> labels = exploration_->graph().labels();
    // Only a store leaves room before it for another write.
    const bool leavesRoom =
        std::ranges::any_of(hazard.sources, [&](Point source) { return !labels[source.label].reads(); });
    bool grew = false;
    for (const Point sink : hazard.sinks) {
      const Label& label = labels[sink.label];
      grew |= staleness_.readers[label.location].insert(label.thread).second;
      if (!staleness_.coarse) continue;
      if (label.reads() && (label.operation.kind == OpKind::Load || !leavesRoom)) {
        grew |= staleness_.coarse->addReader(label);
      } else {
        staleness_.coarse.reset();
        grew = true;
      }
    }
    return grew;
  }

  [[noreturn]] void showRace(const Witness& witness, Results& results) {
    Stepper& stepper = exploration_->stepper();
    stepper.reset();
    for (const TransitionId transition : witness.path) {
      if (!stepper.replay(transition)) break;
    }
    const bool isReal = execution_.graph().spuriousEvents() <= execution_.settings().spurious &&
                        (exploration_->views().empty() || isConsistent(execution_));
    if (isReal) exploration_->throwIfFaulty(results);
    if (refineViews() || !std::exchange(precision_.isExact, true)) throw Exploration::StartAgain{};
    throw HandOver{"it can neither show nor rule out a data race"};
  }

  // The run has to stutter, as it will when its script is replayed.
  [[noreturn]] void showLivelock(StateId state, Results& results) {
    exploration_->stepper().reset();
    exploration_->stepper().goTo(state);
    const bool isReal = isConsistent(execution_);
    execution_.findLoopsByStates(false);
    bool moved = true;
    for (int turn = 0; isReal && moved && turn < kTurnsToSpin; ++turn) {
      moved = false;
      const std::size_t first = execution_.current().id;
      for (std::size_t offset = 0; offset < execution_.threads().size(); ++offset)
        moved |= runUntilStuck(*execution_.threads()[(first + offset) % execution_.threads().size()]);
    }
    forEachExitingThread(execution_, [&](const ThreadView& /*thread*/) { moved = true; });
    if (!moved && execution_.ending() >= Ending::Deadlock) results.finish();
    execution_.findLoopsByStates(true);
    throw HandOver{results.progress.findings.empty()
                       ? "it has found a cycle with no way out, and can't show it"
                       : "it ends at the first violation"};
  }

  bool runUntilStuck(const ThreadView& thread) {
    int events = 0;
    for (; events < kEventsToSpin && hasWork(execution_, thread) && thread.pending->kind != OpKind::Exit;
         ++events) {
      std::optional<Decision> chosen;
      forEachMoveOf(execution_, thread, [&](const Move& move) {
        if (!chosen || (move.cause == Cause::TimeOut && !move.stale)) chosen = move.decision;
      });
      execution_.run(*chosen);
    }
    return events > 0;
  }

  Execution& execution_;
  Facts facts_;
  Contention contention_;
  StateId nextPreview_ = 0;
  Precision precision_;
  Staleness& staleness_ = precision_.staleness;
  bool trustsHelpers_ = true;
  std::optional<Exploration> exploration_;
};

}  // namespace
}  // namespace states

std::unique_ptr<Strategy> makeStateSearch(Execution& execution) {
  return std::make_unique<states::StateSearch>(execution);
}

}  // namespace heddle
