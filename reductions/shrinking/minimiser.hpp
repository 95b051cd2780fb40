// Finds the best schedule that ends in a given violation: one that does without stale reads, spurious events,
// time-outs and stalls where it can, and then has the fewest turns.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "reductions/results.hpp"

namespace heddle {

struct Minimised {
  Plan plan;
  bool minimal = false;
  /// With `minimal`: the oddities that the plan does without, unless none of them would make it shorter.
  std::vector<std::string_view> minimalWithout;
  bool needsWeakMemory = false;  ///< No schedule fails without a stale read.
};

/// What a search with a reduction has found.
struct ReducedAnswer {
  std::optional<Plan> plan;
  bool isComplete = false;
};
/// Searches for the violation with or without stale reads and spurious events.
using ReducedSearch =
    std::function<ReducedAnswer(bool withStale, bool withSpurious, const Deadline& deadline)>;

/// Whatever the time, the plan is cut down to the steps that the violation depends on.
Minimised minimise(Execution& execution, const Finding& finding, double seconds,
                   const ReducedSearch& reducedSearch);

}  // namespace heddle
