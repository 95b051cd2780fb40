// Gives up early on a failed iteration that no write is left to rescue.
//
// An iteration that read an overwritten value and went on to read others is kept blocked, in case a later
// write revisits one of those. Each such thread multiplies the blocked executions. So the search assumes
// that some locations get only so many writes, and checks that in every run.
//
// Lemma (write-bounds): a pruned subtree can hold a further write only if one that is explored does too: that
// in which the thread read the newest values.
#pragma once

#include <map>
#include <set>

#include "reductions/loops/stutter.hpp"

namespace heddle {

class WriteBounds {
 public:
  /// The most writes in any execution, by address.
  std::map<std::uintptr_t, std::uint32_t> bounds;
  /// Threads, by path hash, that run after the others so as to find the writes done.
  std::set<std::uint64_t> readers;

  [[nodiscard]] bool isReader(const ThreadView& thread) const {
    return !readers.empty() && readers.contains(thread.pathHash);
  }

  /// A plain write or a release beside other threads breaks a bound too: it may race with a pruned read.
  [[nodiscard]] bool holdIn(const Trail& trail) const { return bounds.empty() || check(trail); }

  /// Whether the iteration ends in an notMoMaximal read and then only reads of locations that have had all
  /// their writes. They were added in a row, so no revisit can delete those writes or the later reads.
  [[nodiscard]] bool ruleOutRescue(const Iteration& iteration, const Trail& trail) const {
    const Graph& graph = trail.graph;
    if (bounds.empty() || iteration.writes || iteration.isCut) return false;
    for (EventId id = iteration.to; id > iteration.from; --id) {
      const Event& event = graph[id];
      if (event.decision.stamp != event.highestStamp) return false;
      if (event.reads && event.notMoMaximal) return true;
      if (event.reads && graph.newest(event.location) < boundOf(event.location, trail.program)) return false;
      if (event.previous != id - 1) return false;
    }
    return false;
  }

 private:
  static constexpr std::uint32_t kUnbounded = ~std::uint32_t{0};

  [[nodiscard]] bool check(const Trail& trail) const;
  [[nodiscard]] std::uint32_t boundOf(LocationId location, const Program& program) const {
    while (byLocation_.size() <= location) {
      const auto bound = bounds.find(program.location(static_cast<LocationId>(byLocation_.size())).address);
      byLocation_.push_back(bound == bounds.end() ? kUnbounded : bound->second);
    }
    return byLocation_[location];
  }

  mutable std::vector<std::uint32_t> byLocation_;
};

}  // namespace heddle
