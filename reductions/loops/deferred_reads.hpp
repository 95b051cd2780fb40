// Lets a read that a revisit has sent round its loop wait for a better write.
//
// TruSt keeps such a read, and with it one blocked subtree for each write that does not revisit it again.
// Here a marker takes its place and its stamp, and the thread reads afresh when it is next run, though
// nothing older than the revisiting write. Awamoche (CAV 2023) revisits in place under a like condition, but
// needs the loop's code to tell a waiting read.
//
// Lemma (deferred-reads): if all later writes to the location follow the revisiting one in porf, as those of
// a lock do, the executions are the same. Every run checks that, and a location that fails is left alone.
#pragma once

#include <set>

#include "reductions/loops/stutter.hpp"

namespace heddle {

class DeferredReads {
 public:
  /// Addresses whose writes have been found not to follow one another.
  std::set<std::uintptr_t> unordered;

  /// The read that ends an iteration which changed nothing, but for yields that run right after it; or 0.
  [[nodiscard]] static EventId idleReadEnding(const Iteration& iteration, const Trail& trail);
  /// Whether that read, which has just been revisited, may give way to a marker.
  [[nodiscard]] bool suits(const Iteration& iteration, const Trail& trail) const;
  /// A location at which a marker's condition is broken.
  [[nodiscard]] static std::optional<std::uintptr_t> findUnordered(const Trail& trail);
};

}  // namespace heddle
