// What a search is asked to do, and what it answers. These travel between `explorer` and its workers.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "reductions/graph/plan.hpp"
#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/source_line.hpp"
#include "runtime/vocabulary/violation_kind.hpp"

namespace heddle {

/// Counts that add up over the parts of a search.
struct Tally {
  std::uint64_t executions = 0;
  std::uint64_t blocked = 0;
  std::uint64_t dropped = 0;  ///< Those of `blocked` that a false `assume` ended.
  /// Each `HEDDLE_SOMETIMES` in the test, with whether it was ever true.
  struct Goal {
    SourceLine where;
    std::string expression;
    bool met = false;
  };
  std::map<std::string, Goal> goals;
  std::set<std::string> assumptions;  ///< Sentences. Any makes a clean search `Bounded`.
  std::set<std::string> caveats;      ///< Sentences: what lies outside the model and could touch this test.
  std::set<std::string> limits;       ///< Sentences. Any makes a clean search `Incomplete`.
  std::uint64_t states = 0;           ///< Searched by a search that remembers them.
  std::map<std::string, std::uint64_t> pruned;  ///< How often each pruning took effect, by name.
  Facts deepening;  ///< With these added, the search would cut its endless loops later.
  /// Whether a sample met a load that weak memory lets be stale, and a chance of a spurious event.
  bool metWeakReads = false;
  bool metSpuriousEvents = false;
  std::map<OrderSite, SourceLine> orderSites;  ///< Only with `Settings::orders`.

  void merge(const Tally& other);
};

/// A source line and how many alternatives of one kind the search found at it.
struct BranchPoint {
  SourceLine where;
  std::uint64_t alternatives = 0;
  std::string choice;  ///< Such as "orders of `mutex`".
};

/// The estimated shares of a search's executions that each option would leave out.
struct Savings {
  double bySequentialConsistency = 0;
  double byNoSpuriousEvents = 0;
};

/// A part of a search: subtrees when it is exhaustive, seeds when it is sampled.
struct Work {
  Frontier frontier;
  std::uint64_t firstSeed = 0;
  std::uint64_t seeds = 0;

  [[nodiscard]] bool empty() const { return frontier.empty() && seeds == 0; }
};

/// A violation as the search met it, before it is shrunk and explained.
struct Finding {
  ViolationKind kind = ViolationKind::Assertion;
  SourceLine where;
  Plan plan;
};

namespace request {
/// Answered by `Progress` once the work is done or a bound is reached, or at a finding or new facts.
struct Explore {
  Work work;
  Facts facts;
  double seconds = 0;            ///< 0 for no bound.
  std::uint64_t executions = 0;  ///< Complete and blocked together; 0 for no bound.
  std::vector<Finding> known;    ///< Kinds and lines not to report again. Their plans are not read.
  double longestSeconds = 0;     ///< What `seconds` may be raised to, if the first run is dear.
  unsigned helpers = 0;          ///< How many more cores it may use.
  bool mayGetHelpers = false;    ///< In a later request, so what it builds has to be fit for them.
  bool mayChangeFiles = true;    ///< If not, it fails with `kWouldChangeFile` instead.
};
/// Samples the work without exploring it. Answered by `Forecast`.
struct Estimate {
  Work work;
  Facts facts;
  double seconds = 0;
  bool namesBranches = true;  ///< Which takes debugging information, and so time.
};
}  // namespace request

namespace reply {
struct Progress {
  Tally tally;  ///< Of this request alone.
  Work rest;
  std::vector<Finding> findings;
  /// If any is new, all that was explored is void: the search starts again with them added.
  Facts facts;
  /// A new search with just these would be far smaller, and `bounded`.
  Facts fallback;
};
struct Forecast {
  double executions = 0;
  std::vector<BranchPoint> branchPoints;
  Savings savings;
};
}  // namespace reply

}  // namespace heddle
