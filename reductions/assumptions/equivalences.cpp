// What `--reduction auto` assumes beyond `optimal`: symmetric threads, locations whose operations need no
// order, and exchanges whose failures are all alike.
//
// The first execution is surveyed for them. If a check fails, or a run ends in a violation, the search starts
// again without them, so the verdict is `optimal`'s.
#include <algorithm>

#include "reductions/assumptions/assumption.hpp"
#include "reductions/assumptions/permutation_check.hpp"
#include "reductions/assumptions/proposals.hpp"

namespace heddle {
namespace {

constexpr std::array kSurveyed{Pruning::Symmetry, Pruning::ReadsFrom, Pruning::BlindFailures};
constexpr std::array kSurveyResults{FactKind::Symmetric, FactKind::Split, FactKind::Commuting,
                                    FactKind::BlindFailures, FactKind::Exact};
/// They take edges from the graph that a correct test may well rely on, so a violation is first put down to
/// them.
constexpr std::array kFirstBlamed{Pruning::PairedCounts, Pruning::CommutingSections};

// What a clock reads depends on the causal past, which these change.
bool mayUse(const Execution& execution, Pruning pruning) {
  const bool changesPast =
      pruning == Pruning::BlindFailures || std::ranges::count(kFirstBlamed, pruning) != 0;
  return execution.uses(pruning) && (pruning != Pruning::BlindFailures || execution.model() == Model::Rc11) &&
         !(changesPast && (execution.status().readsClock || execution.settings().patience));
}

bool hasContendedBlindExchange(const Trail& trail) {
  const Graph& graph = trail.graph;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const auto isOthersUpdate = [&](const Write& write) {
      return graph[write.event].reads && graph[write.event].thread() != graph[id].thread();
    };
    if (trail.surveyed[id].isBlind &&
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
        (std::ranges::any_of(kSurveyed, isUsed) || std::ranges::any_of(kCommutingPrunings, isUsed)) &&
        std::ranges::none_of(kSurveyResults, isKnown)) {
      execution_.useSymmetry(SymmetryUse::Surveyed);
    }
  }

  void check(const RunSummary& run, Results& results) override {
    if (execution_.symmetryUse() == SymmetryUse::Surveyed) return survey(run, results);
    if (!isInForce()) return;
    const bool symmetric = execution_.symmetryUse() == SymmetryUse::Used;
    const auto fails = [&](Pruning pruning) {
      return execution_.splitsLocations(bitOf(pruning)) &&
             ((execution_.view().brokenPremises & bitOf(pruning)) != 0 || !mayUse(execution_, pruning));
    };
    if (withdraw(kCommutingPrunings, fails, results)) return;
    if (fails(Pruning::ReadsFrom) ||
        (execution_.mergesFailures() && !mayUse(execution_, Pruning::BlindFailures)) ||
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
    if (withdraw(
            kFirstBlamed, [&](Pruning pruning) { return execution_.splitsLocations(bitOf(pruning)); },
            results))
      return true;
    results.progress.findings.clear();
    results.learn({FactKind::Exact});
    return true;
  }

 private:
  /// False if none `fails`.
  template <typename Fails>
  static bool withdraw(std::span<const Pruning> prunings, Fails fails, Results& results) {
    if (std::ranges::none_of(prunings, fails)) return false;
    results.progress.findings.clear();
    for (const Pruning pruning : prunings) {
      if (fails(pruning)) results.learn({FactKind::Withdrawn, {static_cast<std::uint64_t>(pruning)}});
    }
    return true;
  }

  [[nodiscard]] bool isInForce() const {
    return execution_.splitsLocations() || execution_.mergesFailures() ||
           execution_.symmetryUse() == SymmetryUse::Used;
  }

  void survey(const RunSummary& run, Results& results) {
    if (run.complete && results.progress.findings.empty() && results.progress.facts.empty()) {
      const Symmetry& symmetry = execution_.symmetry();
      const auto uses = [&](Pruning pruning) { return mayUse(execution_, pruning); };
      bool symmetric = uses(Pruning::Symmetry) && symmetry.hasSymmetricThreads() && symmetry.holds(true);
      if (uses(Pruning::OrderedArrivals) && proposeOrderedArrivals(execution_, symmetric, results))
        symmetric = false;
      if (symmetric) results.learn({FactKind::Symmetric});
      std::set<LocationId> taken;
      if (uses(Pruning::EqualStores)) taken = proposeEqualStores(execution_, results);
      if (uses(Pruning::ReadsFrom)) proposeSplits(execution_, symmetric, taken, results);
      if (uses(Pruning::UnorderedAdditions)) taken.merge(proposeSums(execution_, results));
      if (uses(Pruning::PairedCounts)) proposePairedCounts(execution_, taken, results);
      if (uses(Pruning::CommutingSections)) proposeCommutingSections(execution_, results);
      if (uses(Pruning::BlindFailures) && hasContendedBlindExchange(execution_.trail()))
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
