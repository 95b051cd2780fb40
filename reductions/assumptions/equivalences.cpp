
// What `--reduction auto` assumes beyond `optimal`: symmetric threads, and locations whose stores or
// additions need no order.
//
// The first execution is surveyed for them. If a check fails, or a run ends in a violation, the search starts
// again without them, so the verdict is `optimal`'s.
#include <algorithm>
#include <map>

#include "reductions/assumptions/assumption.hpp"
#include "reductions/assumptions/permutation_check.hpp"

namespace heddle {
namespace {

void proposeSplits(Execution& execution, bool symmetric, Results& results) {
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
    if (!use.suits || location.size > sizeof(Value) || !splittingPays(use.writers.size(), use.loads))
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
  std::map<LocationId, std::vector<EventId>> accesses;
  for (EventId id = 1; id <= graph.size(); ++id) {
    if (graph[id].reads || graph[id].writes) accesses[graph[id].location].push_back(id);
  }
  for (const auto& [id, events] : accesses) {
    const LocationView& location = execution.program().location(id);
    const auto fits = [&](EventId event) {
      return trail.details[event].commutes || graph[event].kind == OpKind::Load;
    };
    if (events.size() >= kMostAccessesOfSum || !std::ranges::all_of(events, fits) ||
        location.address % 8 + location.size > 8)
      continue;
    bool pays = false;
    bool suits = true;
    for (auto later = events.begin(); later != events.end(); ++later) {
      for (const EventId earlier : std::span(events.begin(), later)) {
        if (graph.contains(graph.happensBefore(graph[*later].previous), earlier)) continue;
        pays |= graph[earlier].writes && graph[*later].writes;
        suits &= graph[earlier].writes == graph[*later].writes;
      }
    }
    if (pays && suits) results.learn({FactKind::Split, {location.size, location.address}});
  }
}

class Equivalences final : public Assumption {
 public:
  explicit Equivalences(Execution& execution) : execution_(execution) {}

  void propose(Results& results) override {
    const auto isKnown = [&](FactKind kind) { return hasFact(results.knownFacts(), kind); };
    if (execution_.settings().reduction == Reduction::Auto && execution_.view().observer == nullptr &&
        (execution_.uses(Pruning::Symmetry) || execution_.uses(Pruning::ReadsFrom) ||
         execution_.uses(Pruning::UnorderedAdditions)) &&
        !isKnown(FactKind::Symmetric) && !isKnown(FactKind::Split) && !isKnown(FactKind::Exact)) {
      execution_.useSymmetry(SymmetryUse::Surveyed);
    }
  }

  void check(const RunSummary& run, Results& results) override {
    if (execution_.symmetryUse() == SymmetryUse::Surveyed) return survey(run, results);
    if (!isInForce()) return;
    const bool symmetric = execution_.symmetryUse() == SymmetryUse::Used;
    if (execution_.splitsSums() &&
        (execution_.view().sumNeedsOrder || !execution_.uses(Pruning::UnorderedAdditions))) {
      results.progress.findings.clear();
      results.learn({FactKind::OrderedSums});
      return;
    }
    const bool splitFails = execution_.splitsStores() &&
                            (execution_.view().splitNeedsOrder || !execution_.uses(Pruning::ReadsFrom));
    if (splitFails || !results.progress.findings.empty() || !results.progress.tally.limits.empty() ||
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
    return execution_.splitsLocations() || execution_.symmetryUse() == SymmetryUse::Used;
  }

  void survey(const RunSummary& run, Results& results) {
    if (run.complete && results.progress.findings.empty() && results.progress.facts.empty()) {
      const Symmetry& symmetry = execution_.symmetry();
      const bool symmetric =
          execution_.uses(Pruning::Symmetry) && symmetry.hasSymmetricThreads() && symmetry.holds(true);
      if (symmetric) results.learn({FactKind::Symmetric});
      if (execution_.uses(Pruning::ReadsFrom)) proposeSplits(execution_, symmetric, results);
      if (execution_.uses(Pruning::UnorderedAdditions)) proposeSums(execution_, results);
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
