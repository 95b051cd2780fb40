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

/// The violations that a slice has found, each once.
class Findings {
 public:
  Findings(std::vector<Failure> known, bool keepsGoing) : known_(std::move(known)), keepsGoing_(keepsGoing) {}

  [[nodiscard]] const std::vector<Counterexample>& list() const { return list_; }
  [[nodiscard]] bool isFull() const { return !keepsGoing_ && !list_.empty(); }

  void add(const std::vector<Failure>& failures, const Plan& plan) {
    for (const Failure& failure : failures) {
      if (isFull() || std::ranges::count(known_, failure) > 0) continue;
      known_.push_back(failure);
      list_.push_back({failure, plan});
    }
  }

 private:
  std::vector<Failure> known_;
  bool keepsGoing_;
  std::vector<Counterexample> list_;
};

struct Progress {
  std::uint64_t executions = 0;
  std::uint64_t dropped = 0;  ///< By a false `assume`.
  std::uint64_t states = 0;   ///< Those whose moves were searched.
  std::vector<Counterexample> findings;
  std::optional<std::string> limit;     ///< Why the search can't go on.
  std::optional<std::string> coverage;  ///< What it has checked nevertheless.
};

/// What shrinking lowers.
struct Cost {
  std::uint64_t faults = 0;
  std::uint64_t steps = 0;

  auto operator<=>(const Cost&) const = default;
};

}  // namespace heddle::simulation
