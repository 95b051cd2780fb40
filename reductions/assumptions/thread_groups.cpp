// Finds the groups in the first execution.
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "reductions/assumptions/assumption.hpp"

namespace heddle {
namespace {

/// Each pick of a thread looks at those before it.
constexpr ThreadId kMostGroupedThreads = 64;

/// The root's accesses mostly come before or after all others, so it is in none.
std::vector<std::vector<ThreadId>> groupsOf(const Graph& graph) {
  boost::disjoint_sets_with_storage<> sets(graph.threads());
  for (EventId id = 1; id <= graph.size(); ++id) {
    const Event& event = graph[id];
    if ((!event.reads && !event.writes) || event.thread() == kRootThread) continue;
    const auto writes = graph.writes(event.location).subspan(1);
    const auto other = std::ranges::find_if(
        writes, [&](const Write& write) { return graph[write.event].thread() != kRootThread; });
    if (other != writes.end()) sets.union_set(event.thread(), graph[other->event].thread());
  }
  std::vector<std::vector<ThreadId>> groups;
  std::map<std::size_t, std::size_t> places;
  for (ThreadId thread = kRootThread + 1; thread < graph.threads(); ++thread) {
    const auto [place, isNew] = places.try_emplace(sets.find_set(thread), groups.size());
    (isNew ? groups.emplace_back() : groups[place->second]).push_back(thread);
  }
  return groups;
}

class Grouping final : public Assumption {
 public:
  explicit Grouping(Execution& execution) : execution_(execution) {}

  // A line of `--graphs` has its events in the order in which they ran, and is compared between releases.
  void check(const RunSummary& run, Results& results) override {
    if (!run.isFirst || !run.complete || !results.progress.findings.empty() ||
        !execution_.settings().graphsFile.empty() ||
        execution_.settings().threadOrder != ThreadOrder::Oldest ||
        execution_.graph().threads() > kMostGroupedThreads || !execution_.uses(Pruning::ThreadGroups) ||
        hasFact(results.knownFacts(), FactKind::ThreadGroups))
      return;
    std::vector<std::vector<ThreadId>> groups = groupsOf(execution_.graph());
    const auto shared =
        std::stable_partition(groups.begin(), groups.end(), [](const auto& one) { return one.size() == 1; });
    const auto overlap = [](const auto& one, const auto& next) { return one.back() > next.front(); };
    if (std::adjacent_find(shared, groups.end(), overlap) == groups.end()) return;
    Fact fact{FactKind::ThreadGroups};
    for (const std::vector<ThreadId>& group : groups) {
      for (const ThreadId thread : group) fact.values.push_back(execution_.thread(thread).pathHash);
    }
    results.learn(fact);
  }

 private:
  Execution& execution_;
};

}  // namespace

std::unique_ptr<Assumption> makeGrouping(Execution& execution) {
  return std::make_unique<Grouping>(execution);
}

}  // namespace heddle
