// Tells at which depths of a run checkpoints have been worth their cost. Both are counted in events.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

class CheckpointCredits {
 public:
  CheckpointCredits() { credits_.fill(kFirstCheckpoints); }

  /// Call at a return to this depth, which a checkpoint there shortens by so many events.
  void earn(EventId depth, EventId saving, EventId cost) {
    if (depth < credits_.size())
      credits_[depth] =
          std::min(kMostCheckpoints, credits_[depth] + kBenefitOfDoubt * (saving + cost - 1) / cost);
  }
  /// False if no checkpoint is to be taken.
  bool spend(EventId depth) {
    if (depth >= credits_.size()) return true;
    return credits_[depth] != 0 && (--credits_[depth], true);
  }

 private:
  static constexpr EventId kFirstCheckpoints = 4;
  /// A checkpoint also serves the returns to later depths that have none.
  static constexpr EventId kBenefitOfDoubt = 2;
  static constexpr EventId kMostCheckpoints = 32;

  std::array<EventId, 1024> credits_{};
};

}  // namespace heddle
