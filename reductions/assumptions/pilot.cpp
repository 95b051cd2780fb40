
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

class WriteCensus {
 public:
  void add(Execution& execution, bool complete) {
    const Graph& graph = execution.graph();
    completeRuns_ += complete ? 1 : 0;
    for (const EventId id : graph.allWrites()) {
      Use& use = uses_[graph[id].location];
      use.writers.insert(execution.trail().details[id].thread->pathHash);
      if (graph[id].rank == graph.newest(graph[id].location))
        use.completeRunsByCount[graph[id].rank] += complete ? 1 : 0;
    }
    for (const ThreadView* thread : execution.threads()) {
      const Iteration* iteration = execution.stopping(*thread);
      if (iteration == nullptr || iteration->writes || execution.stutters().isCurrent(*iteration)) continue;
      const Event* laterRead = nullptr;
      execution.stutters().forEachEvent(*iteration, [&](EventId id) {
        if (!graph[id].reads) return;
        if (laterRead != nullptr) uses_[laterRead->location].awaiters.insert(thread->pathHash);
        laterRead = &graph[id];
      });
    }
  }

  /// Only a location that every complete run wrote equally often gets a bound.
  void guess(const Program& program, Results& results) const {
    std::set<std::uint64_t> awaiters;
    std::set<std::uint64_t> writers;
    for (const auto& [id, use] : uses_) {
      const std::uintptr_t address = program.location(id).address;
      if (use.awaiters.empty() || use.writers.empty() || isVirtual(address)) continue;
      const auto [count, runs] = *use.completeRunsByCount.rbegin();
      if (runs == 0 || runs != completeRuns_) continue;
      results.learn({FactKind::AtMostWrites, {count, address}});
      awaiters.insert(use.awaiters.begin(), use.awaiters.end());
      writers.insert(use.writers.begin(), use.writers.end());
    }
    for (const std::uint64_t thread : awaiters) {
      if (!writers.contains(thread)) results.learn({FactKind::LateReader, {thread}});
    }
  }

 private:
  struct Use {
    std::map<std::uint32_t, std::size_t> completeRunsByCount;
    std::set<std::uint64_t> writers;
    std::set<std::uint64_t> awaiters;  ///< Threads whose failed iteration read it after another read.
  };

  std::map<LocationId, Use> uses_;
  std::size_t completeRuns_ = 0;
};

class BoundedWrites final : public Assumption {
 public:
  explicit BoundedWrites(Execution& execution) : execution_(execution) {}

  void propose(Results& results) override {
    const auto isKnown = [&](FactKind kind) { return hasFact(results.knownFacts(), kind); };
    if (!results.isTrial() && execution_.uses(Pruning::WriteBounds) && !isKnown(FactKind::AtMostWrites) &&
        !isKnown(FactKind::LateReader) && !isKnown(FactKind::AnyWrites)) {
      runPilot(results);
    }
  }

  void check(const RunSummary& /*run*/, Results& results) override {
    if (!execution_.writeBounds().holdIn(execution_.trail())) results.learn({FactKind::AnyWrites});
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
