#include "reductions/assumptions/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "reductions/strategies/tree_search.hpp"

namespace heddle {
namespace {

constexpr std::string_view kWritesPrefix = "writes:";
/// Followed by the count, `@` and the place.
constexpr std::string_view kAtMostPrefix = "writes:at-most:";
/// Followed by a thread's path hash.
constexpr std::string_view kReaderPrefix = "writes:reader:";

constexpr std::size_t kPilotPlansPerLevel = 16;
constexpr std::size_t kPilotRuns = 200;
/// Steps and plain accesses.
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
    for (const Thread* thread : Execution::threads()) {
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
  [[nodiscard]] Facts guess(Symbols& symbols) const {
    Facts facts;
    std::set<std::uint64_t> awaiters;
    std::set<std::uint64_t> writers;
    for (const auto& [id, use] : uses_) {
      const std::uintptr_t address = locationAt(id).address;
      if (use.awaiters.empty() || use.writers.empty() || isVirtual(address)) continue;
      const auto [count, runs] = *use.completeRunsByCount.rbegin();
      if (runs == 0 || runs != completeRuns_) continue;
      facts.insert(fmt::format("{}{}@{}", kAtMostPrefix, count,
                               symbols.globalName(address).value_or(std::to_string(address))));
      awaiters.insert(use.awaiters.begin(), use.awaiters.end());
      writers.insert(use.writers.begin(), use.writers.end());
    }
    for (const std::uint64_t thread : awaiters) {
      if (!writers.contains(thread)) facts.insert(fmt::format("{}{}", kReaderPrefix, thread));
    }
    return facts;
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

}  // namespace

bool isWritesFact(const std::string& fact) { return fact.starts_with(kWritesPrefix); }

WriteBounds writeBoundsIn(const Facts& facts, Symbols& symbols) {
  WriteBounds assumed;
  if (facts.contains(kAnyWritesFact)) return assumed;
  for (const std::string& fact : facts) {
    std::istringstream text(fact.substr(std::min(fact.size(), fact.find(':', kWritesPrefix.size()) + 1)));
    std::uint64_t number = 0;
    char separator = 0;
    std::string place;
    text >> number >> separator >> place;
    if (fact.starts_with(kReaderPrefix)) assumed.readers.insert(number);
    if (fact.starts_with(kAtMostPrefix)) {
      assumed.bounds[symbols.globalAddress(place).value_or(std::strtoull(place.c_str(), nullptr, 10))] =
          static_cast<std::uint32_t>(number);
    }
  }
  return assumed;
}

reply::Progress runPilot(Execution& execution, const request::Explore& request) {
  const auto work = [] { return machine.stepsTaken + machine.plainAccesses; };
  const std::unique_ptr<Search> search = makeOptimalSearch(execution);
  search->reset();
  WriteCensus census;
  const std::uint64_t workLimit = work() + kPilotWork;
  std::size_t runs = 0;
  for (std::vector<Plan> level(1); !level.empty();) {
    std::vector<Plan> next;
    const std::size_t taken = std::min(level.size(), kPilotPlansPerLevel);
    for (std::size_t index = 0; index < taken && runs < kPilotRuns && work() < workLimit; ++index, ++runs) {
      Results results(execution, request, false);
      search->expand(level[index * level.size() / taken], results).forEach([&](const Plan& plan) {
        if (next.size() < kPilotRuns) next.push_back(plan);
      });
      const reply::Progress& seen = results.progress;
      if (!seen.facts.empty()) return {.facts = seen.facts};
      if (!seen.findings.empty() && seen.findings.front().kind == ViolationKind::Crash)
        return {.tally = {.executions = execution.settings().keepGoing ? 0U : 1U},
                .rest = request.work,
                .findings = seen.findings};
      // Checking a rule moves the execution on from where the run ended.
      if (!seen.findings.empty() || !seen.tally.limits.empty() || !wordsReadByRules().empty()) return {};
      census.add(execution, seen.tally.executions != 0);
    }
    level = std::move(next);
  }
  return {.facts = census.guess(execution.symboliser().symbols())};
}

}  // namespace heddle
