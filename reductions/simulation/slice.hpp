// One stretch of a search: what it is asked, and what it has found.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "reductions/graph/plan.hpp"
#include "runtime/vocabulary/simulation.hpp"

namespace heddle::simulation {

/// It ends at a new finding, or at one of these bounds.
struct Slice {
  double seconds = 0;            ///< 0 for no bound.
  std::uint64_t executions = 0;  ///< 0 for no bound.
  std::function<bool()> isInterrupted = [] { return false; };
  std::vector<Failure> known;  ///< Not to be found again.
};

struct Counterexample {
  Failure failure;
  Plan plan;
};

struct Progress {
  std::uint64_t executions = 0;
  std::uint64_t dropped = 0;  ///< By a false `assume`.
  std::vector<Counterexample> findings;
  std::optional<std::string> limit;     ///< Why the search can't go on.
  std::optional<std::string> coverage;  ///< What it has checked nevertheless.

  [[nodiscard]] bool isNew(const Failure& failure, const Slice& slice) const {
    return std::ranges::count(slice.known, failure) == 0 &&
           std::ranges::count(findings, failure, &Counterexample::failure) == 0;
  }
};

/// What shrinking lowers.
struct Cost {
  std::uint64_t faults = 0;
  std::uint64_t steps = 0;

  auto operator<=>(const Cost&) const = default;
};

}  // namespace heddle::simulation
