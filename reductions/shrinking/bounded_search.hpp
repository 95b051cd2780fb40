// Searches all interleavings up to a cost for one violation. A bound on turns does not compose with the
// reduction, so there is none; but two prefixes with the same graph and running thread have the same futures.
#pragma once

#include <bitset>
#include <unordered_map>

#include "reductions/graph/work_list.hpp"
#include "reductions/shrinking/guided_run.hpp"
#include "reductions/shrinking/schedule_cost.hpp"

namespace heddle {

class BoundedSearch {
 public:
  enum class Answer : std::uint8_t { Found, None, Unknown };

  BoundedSearch(Execution& execution, GuidedRunner& runner) : execution_(execution), runner_(runner) {}

  /// After `Found` the execution holds the failing run.
  Answer search(const ScheduleCost& bound, const std::function<bool()>& isLate);

  [[nodiscard]] std::uint64_t eventsRun() const { return eventsRun_; }
  /// The oddities whose bounds have excluded a move from the last search.
  [[nodiscard]] std::bitset<kOddityNames.size()> excluded() const { return excluded_; }

 private:
  struct Prefix {
    ScheduleCost cost;
    std::uint64_t name = 0;  ///< Of the last event, whatever the order.
    std::uint64_t graph = 0;
  };

  [[nodiscard]] bool mayRun(const ThreadView& thread) const;
  [[nodiscard]] bool mayRetry(const ThreadView& thread) const;
  void step(const Decision& decision);
  bool isNew();
  bool admits(const ScheduleCost& cost);
  bool branch(WorkList& workList);

  Execution& execution_;
  GuidedRunner& runner_;
  std::vector<Prefix> prefixes_{1};
  std::unordered_map<std::uint64_t, ScheduleCost> seen_;
  ScheduleCost bound_;
  std::bitset<kOddityNames.size()> excluded_;
  std::uint64_t eventsRun_ = 0;
};

}  // namespace heddle
