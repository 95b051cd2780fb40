
// Guesses `WriteBounds` from a few runs before the optimal search. Nothing in them is random or timed, so
// every shard guesses the same.
#include <algorithm>

#include "reductions/assumptions/assumption.hpp"
#include "reductions/strategies/tree_search.hpp"

namespace heddle {
namespace {

constexpr std::size_t kPilotPlansPerLevel = 16;
constexpr std::size_t kPilotRuns = 200;
/// It ends after so many, if no loop has failed in any.
constexpr std::size_t kRunsWithoutLoops = 24;
/// By `ProgramView::work`. A run of as many events is given up, and nothing is guessed.
constexpr std::uint64_t kPilotWork = 200'000;
/// Each value is compared with all before it.
constexpr std::uint32_t kMostDistinctValues = 1000;

class WriteCensus {
 public:
  void add(Execution& execution, bool complete) {
    const Trail& trail = execution.trail();
    const Graph& graph = trail.graph;
    for (const EventId id : graph.allWrites()) {
      Use& use = uses_[graph[id].location];
      use.writers.insert(trail.details[id].thread->pathHash);
      use.mayHaveAba =
          use.mayHaveAba || graph[id].rank > kMostDistinctValues || WriteBounds::mayCauseAba(id, trail);
      use.isOverwritten =
          use.isOverwritten || (graph[id].rank == 1 && WriteBounds::isOverwrittenAfter(id, trail));
      use.mostWrites = std::max(use.mostWrites, graph[id].rank);
      if (complete) use.fewestWrites = std::min(use.fewestWrites, graph.newest(graph[id].location));
    }
    for (const ThreadView* thread : execution.threads()) {
      const Iteration* iteration = execution.stopping(*thread);
      if (iteration == nullptr || iteration->writes || execution.stutters().isCurrent(*iteration)) continue;
      const Event* laterRead = nullptr;
      execution.stutters().forEachEvent(*iteration, [&](EventId id) {
        if (!graph[id].reads) return;
        if (laterRead != nullptr) {
          Use& use = uses_[laterRead->location];
          use.awaiters.insert(thread->pathHash);
          use.failsExchanges |= laterRead->action == Action::CompareExchange;
        }
        laterRead = &graph[id];
      });
    }
  }

  /// A location gets a count only if all complete runs that wrote it did so equally often.
  void guess(const Program& program, Results& results) const {
    std::set<std::uint64_t> awaiters;
    std::set<std::uint64_t> writers;
    for (const auto& [id, use] : uses_) {
      const std::uintptr_t address = program.location(id).address;
      if (use.awaiters.empty() || use.writers.empty() || use.isOverwritten || isVirtual(address)) continue;
      if (use.failsExchanges && !use.mayHaveAba) results.learn({FactKind::DistinctValues, {address}});
      if (use.fewestWrites != use.mostWrites) continue;
      results.learn({FactKind::AtMostWrites, {use.mostWrites, address}});
      awaiters.insert(use.awaiters.begin(), use.awaiters.end());
      writers.insert(use.writers.begin(), use.writers.end());
    }
    for (const std::uint64_t thread : awaiters) {
      if (!writers.contains(thread)) results.learn({FactKind::LateReader, {thread}});
    }
  }

 private:
  struct Use {
    std::uint32_t mostWrites = 0;
    std::uint32_t fewestWrites = ~std::uint32_t{0};  ///< In a complete run that has any.
    std::set<std::uint64_t> writers;
    std::set<std::uint64_t> awaiters;  ///< Threads whose failed iteration read it after another read.
    bool failsExchanges = false;       ///< One of those reads was a compare-exchange.
    bool mayHaveAba = false;
    bool isOverwritten = false;
  };

  std::map<LocationId, Use> uses_;
};

class BoundedWrites final : public Assumption {
 public:
  explicit BoundedWrites(Execution& execution) : execution_(execution) {}

  void propose(Results& results) override {
    const auto isKnown = [&](FactKind kind) { return hasFact(results.knownFacts(), kind); };
    if (!results.isTrial() && execution_.uses(Pruning::WriteBounds) && !isKnown(FactKind::AtMostWrites) &&
        !isKnown(FactKind::DistinctValues) && !isKnown(FactKind::LateReader) &&
        !isKnown(FactKind::AnyWrites)) {
      runPilot(results);
    }
  }

  void checkBeforeJoin(const ThreadView& joiner, Results& results) override {
    const WriteBounds& bounds = execution_.writeBounds();
    if (bounds.bounds.empty()) return;
    for (const std::uintptr_t address : bounds.overwrittenBeforeJoin(joiner, execution_.trail()))
      results.learn({FactKind::AnyWritesAt, {address}});
  }

  void check(const RunSummary& /*run*/, Results& results) override {
    const WriteBounds& bounds = execution_.writeBounds();
    if (bounds.bounds.empty()) return;
    for (const std::uintptr_t address : bounds.brokenIn(execution_.trail()))
      results.learn({FactKind::AnyWritesAt, {address}});
    if (execution_.symmetryUse() == SymmetryUse::Used && bounds.anyWriteFollowsReader(execution_.trail()))
      results.learn({FactKind::NoLateReaders});
  }

 private:
  // After a crash this process is not to be trusted. Other violations are left for the search to count.
  void runPilot(Results& results) {
    const ProgramView& view = execution_.view();
    const std::unique_ptr<TreeSearch> search = makeOptimalSearch(execution_);
    search->reset();
    WriteCensus census;
    const std::uint64_t workLimit = view.work() + kPilotWork;
    const auto& stutters = view.pruningUses[static_cast<std::size_t>(Pruning::Stutter)];
    const std::uint64_t stuttersBefore = stutters;
    std::size_t runs = 0;
    for (std::vector<Plan> level(1);
         !level.empty() && (runs < kRunsWithoutLoops || stutters != stuttersBefore);) {
      std::vector<Plan> next;
      const std::size_t taken = std::min(level.size(), kPilotPlansPerLevel);
      for (std::size_t index = 0; index < taken && runs < kPilotRuns && view.work() < workLimit;
           ++index, ++runs) {
        Results trial = results.trial(false);
        trial.giveUpAt(kPilotWork);
        search->expand(level[index * level.size() / taken], trial).forEach([&](const Plan& plan) {
          if (next.size() < kPilotRuns && view.work() < workLimit) next.push_back(plan);
        });
        const reply::Progress& seen = trial.progress;
        results.progress.facts = seen.facts;
        if (!seen.facts.empty()) return;
        if (!seen.findings.empty() && seen.findings.front().kind == ViolationKind::Crash) {
          results.progress.findings = seen.findings;
          results.progress.tally.executions = results.keepsGoing() ? 0 : 1;
        }
        // Checking a rule moves the execution on from where the run ended.
        if (!seen.findings.empty() || !seen.tally.limits.empty() || trial.abandonsWork() ||
            !execution_.program().wordsReadByRules().empty())
          return;
        census.add(execution_, seen.tally.executions != 0);
      }
      level = std::move(next);
    }
    census.guess(execution_.program(), results);
  }

  Execution& execution_;
};

}  // namespace

std::unique_ptr<Assumption> makeWriteBoundsAssumption(Execution& execution) {
  return std::make_unique<BoundedWrites>(execution);
}

}  // namespace heddle
