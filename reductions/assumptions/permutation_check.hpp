// The permutation check: symmetric threads must behave alike when they change places.
//
// Their stacks and heaps lie at different addresses, and one that hashes such an address leaves no other
// trace of it. So a run in which one behaves in a new way is repeated until each has had each place.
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
    const ThreadView* thread;
    Decision decision;
    const ThreadView* woken = nullptr;  ///< By a notification that had a choice.
  };

  [[nodiscard]] std::vector<Cue> cuesFor(const SymmetryClass& members) const;
  bool rotates(const SymmetryClass& members, const std::vector<std::uint64_t>& parts);
  void play(const std::vector<Cue>& cues, const SymmetryClass& members, std::size_t shift);

  Execution& execution_;
  std::unordered_set<std::uint64_t>& checkedParts_ = execution_.checkedParts();  ///< By the pilot too.
};

}  // namespace heddle
