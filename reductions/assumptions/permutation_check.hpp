// Checks that twins would each have played the others' parts alike.
//
// Their stacks and heaps lie at different addresses, and one that hashes such an address leaves no other
// trace of it. So a run that holds a new part is repeated until each twin has had each of its parts.
#pragma once

#include <unordered_set>

#include "reductions/execution.hpp"

namespace heddle {

class PermutationCheck {
 public:
  explicit PermutationCheck(Execution& execution) : execution_(execution) {}

  /// Call at the end of a run in which `Symmetry::holds`. If it returns true, the execution is as before.
  bool holds();

 private:
  struct Cue {
    const Thread* thread;
    Decision decision;
    const Thread* woken = nullptr;  ///< By a notification that had a choice.
  };

  [[nodiscard]] std::vector<Cue> cuesFor(const Twins& twins) const;
  bool rotates(const Twins& twins, const std::vector<std::uint64_t>& parts);
  void play(const std::vector<Cue>& cues, const Twins& twins, std::size_t shift);

  Execution& execution_;
  std::unordered_set<std::uint64_t> checkedParts_;
};

}  // namespace heddle
