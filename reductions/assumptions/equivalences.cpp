
// What `--reduction auto` assumes beyond `optimal`: symmetric threads, locations whose stores or
// additions need no order, and exchanges whose failures are all alike.
//
// The first execution is surveyed for them. If a check fails, or a run ends in a violation, the search starts
// again without them, so the verdict is `optimal`'s.
#include <algorithm>
#include <map>

#include "reductions/assumptions/assumption.hpp"
#include "reductions/assumptions/permutation_check.hpp"

namespace heddle {
namespace {

constexpr std::array kSurveyed{Pruning::Symmetry, Pruning::ReadsFrom, Pruning::UnorderedAdditions,
                               Pruning::EqualStores, Pruning::BlindFailures};
constexpr std::array kSurveyResults{FactKind::Symmetric, FactKind::Split, FactKind::BlindFailures,
                                    FactKind::Exact};

/// The events that access each location.
std::map<LocationId, std::vector<EventId>> accessesIn(const Graph& graph) {
  std::map<LocationId, std::vector<EventId>> accesses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    if (graph[id].reads || graph[id].writes) accesses[graph[id].location].push_back(id);
  }
  return accesses;
}

/// Calls `visit(earlier, later)` for each two of the events that nothing orders before the later one runs.
template <typename Visit>
void forEachUnordered(const Graph& graph, std::span<const EventId> events, Visit visit) {
  for (std::size_t later = 0; later < events.size(); ++later) {
    for (const EventId earlier : events.first(later)) {
      if (!graph.contains(graph.happensBefore(graph[events[later]].previous), earlier))
        visit(earlier, events[later]);
    }
  }
}

/// Which location a thread marks may depend on the schedule, so it is the code that is proposed. Returns the
/// locations that it has stored to.
std::set<LocationId> proposeEqualStores(Execution& execution, Results& results) {
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  const auto isStore = [&](EventId id) {
    return graph[id].kind == OpKind::Store && graph[id].action == Action::Atomic;
  };
  std::set<std::uintptr_t> sites;
  std::set<LocationId> unsuited;
  for (const auto& [id, events] : accessesIn(graph)) {
    std::set<std::uintptr_t> own;
    bool suits = events.size() < kMostAccessesOfSum;
    forEachUnordered(
        graph, std::span(events).first(suits ? events.size() : 0), [&](EventId one, EventId other) {
          if (!graph[one].writes && !graph[other].writes) return;
          suits &=
              isStore(one) && isStore(other) && trail.details[one].written == trail.details[other].written;
          own.insert({trail.sites[one], trail.sites[other]});
        });
    suits ? sites.merge(own) : void(unsuited.insert(id));
  }
  std::set<LocationId> stored;
  for (const EventId write : graph.allWrites()) {
    if (!isStore(write) || !sites.contains(trail.sites[write])) continue;
    if (unsuited.contains(graph[write].location)) return {};
    stored.insert(graph[write].location);
  }
  for (const std::uintptr_t site : sites) results.learn({FactKind::Split, {0, site}});
  return stored;
}

void proposeSplits(Execution& execution, bool symmetric, const std::set<LocationId>& taken,
                   Results& results) {
  struct Use {
    std::set<std::uint64_t> writers;
    unsigned loads = 0;
    bool suits = true;
  };
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  std::map<LocationId, Use> uses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const Event& event = graph[id];
    if (!event.reads && !event.writes) continue;
    Use& use = uses[event.location];
    use.suits &= event.kind != OpKind::Update && trail.details[id].action == Action::Atomic;
    use.loads += event.reads ? 1 : 0;
    if (!event.writes) continue;
    use.writers.insert(trail.details[id].thread->pathHash);
    // Each writer has a copy of its own, which would tell symmetric threads apart.
    use.suits &= !symmetric || !execution.symmetry().hasPredecessor(*trail.details[id].thread);
    const EventId before = graph.writes(event.location)[event.rank - 1].event;
    use.suits &= before == 0 || graph[before].thread() == event.thread() ||
                 !graph.contains(graph.happensBefore(id), before);
  }
  for (const auto& [id, use] : uses) {
    const LocationView& location = execution.program().location(id);
    if (!use.suits || taken.contains(id) || location.size > sizeof(Value) ||
        !splittingPays(use.writers.size(), use.loads))
      continue;
    Fact fact{FactKind::Split, {location.size}};
    fact.values.insert(fact.values.end(), use.writers.begin(), use.writers.end());
    fact.values.push_back(location.address);
    results.learn(fact);
  }
}

void proposeSums(Execution& execution, Results& results) {
  const Trail& trail = execution.trail();
  const Graph& graph = trail.graph;
  for (const auto& [id, events] : accessesIn(graph)) {
    const LocationView& location = execution.program().location(id);
    const auto fits = [&](EventId event) {
      return trail.details[event].commutes || graph[event].kind == OpKind::Load;
    };
    if (events.size() >= kMostAccessesOfSum || !std::ranges::all_of(events, fits) ||
        location.address % 8 + location.size > 8)
      continue;
    bool pays = false;
    bool suits = true;
    forEachUnordered(graph, events, [&](EventId earlier, EventId later) {
      pays |= graph[earlier].writes && graph[later].writes;
      suits &= graph[earlier].writes == graph[later].writes;
    });
    if (pays && suits) results.learn({FactKind::Split, {location.size, location.address}});
  }
}

// What a clock reads depends on the causal past, which a blind failure changes.
bool mayMergeFailures(const Execution& execution) {
  return execution.uses(Pruning::BlindFailures) && execution.model() == Model::Rc11 &&
         !execution.status().readsClock && !execution.settings().patience;
}

bool hasContendedBlindExchange(const Trail& trail) {
  const Graph& graph = trail.graph;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const auto isOthersUpdate = [&](const Write& write) {
      return graph[write.event].reads && graph[write.event].thread() != graph[id].thread();
    };
    if (trail.details[id].isBlind &&
        std::ranges::count_if(graph.writes(graph[id].location), isOthersUpdate) > 1)
      return true;
  }
  return false;
}

class Equivalences final : public Assumption {
 public:
  explicit Equivalences(Execution& execution) : execution_(execution) {}

  void propose(Results& results) override {
    const auto isKnown = [&](FactKind kind) { return hasFact(results.knownFacts(), kind); };
    const auto isUsed = [&](Pruning pruning) { return execution_.uses(pruning); };
    if (execution_.settings().reduction == Reduction::Auto && execution_.view().observer == nullptr &&
        std::ranges::any_of(kSurveyed, isUsed) && std::ranges::none_of(kSurveyResults, isKnown)) {
      execution_.useSymmetry(SymmetryUse::Surveyed);
    }
  }

  void check(const RunSummary& run, Results& results) override {
    if (execution_.symmetryUse() == SymmetryUse::Surveyed) return survey(run, results);
    if (!isInForce()) return;
    const bool symmetric = execution_.symmetryUse() == SymmetryUse::Used;
    const auto fails = [&](Pruning pruning) {
      return execution_.view().commutingNeedsOrder || !execution_.uses(pruning);
    };
    if ((execution_.splitsSums() && fails(Pruning::UnorderedAdditions)) ||
        (execution_.hasEqualStores() && fails(Pruning::EqualStores))) {
      results.progress.findings.clear();
      results.learn({FactKind::OrderedSums});
      return;
    }
    const bool splitFails = execution_.splitsStores() &&
                            (execution_.view().splitNeedsOrder || !execution_.uses(Pruning::ReadsFrom));
    if (splitFails || (execution_.mergesFailures() && !mayMergeFailures(execution_)) ||
        !results.progress.findings.empty() || !results.progress.tally.limits.empty() ||
        (symmetric && !(execution_.uses(Pruning::Symmetry) && execution_.symmetry().holds(run.complete) &&
                        permutations_.holds()))) {
      takeBlame(results);
    } else if (symmetric) {
      execution_.countUse(Pruning::Symmetry);
    }
  }

  bool takeBlame(Results& results) override {
    if (!isInForce()) return false;
    results.progress.findings.clear();
    results.learn({FactKind::Exact});
    return true;
  }

 private:
  [[nodiscard]] bool isInForce() const {
    return execution_.splitsLocations() || execution_.mergesFailures() ||
           execution_.symmetryUse() == SymmetryUse::Used;
  }

  void survey(const RunSummary& run, Results& results) {
    if (run.complete && results.progress.findings.empty() && results.progress.facts.empty()) {
      const Symmetry& symmetry = execution_.symmetry();
      const bool symmetric =
          execution_.uses(Pruning::Symmetry) && symmetry.hasSymmetricThreads() && symmetry.holds(true);
      if (symmetric) results.learn({FactKind::Symmetric});
      std::set<LocationId> taken;
      if (execution_.uses(Pruning::EqualStores)) taken = proposeEqualStores(execution_, results);
      if (execution_.uses(Pruning::ReadsFrom)) proposeSplits(execution_, symmetric, taken, results);
      if (execution_.uses(Pruning::UnorderedAdditions)) proposeSums(execution_, results);
      if (mayMergeFailures(execution_) && hasContendedBlindExchange(execution_.trail()))
        results.learn({FactKind::BlindFailures});
    }
    execution_.useSymmetry(SymmetryUse::Unused);
  }

  Execution& execution_;
  PermutationCheck permutations_{execution_};
};

}  // namespace

std::unique_ptr<Assumption> makeEquivalencesAssumption(Execution& execution) {
  return std::make_unique<Equivalences>(execution);
}

}  // namespace heddle
