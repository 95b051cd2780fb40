// Makes the sparse parts of vector clocks, by path copying (Driscoll, Sarnak, Sleator, Tarjan, 1989).
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/vocabulary/vector_clock.hpp"

namespace heddle {

/// Nodes form a stack, as the events that own them do. A copy keeps alive the nodes that it was made with.
class ClockTries {
 public:
  /// Sets the thread's entry to a later event, and makes it the clock's owner.
  void advance(SparseClock& clock, ThreadId thread, EventId event);
  /// Takes time only for the subtrees in which both have entries, and which they do not share.
  void join(SparseClock& into, const SparseClock& from);

  [[nodiscard]] std::uint32_t size() const { return base_ + static_cast<std::uint32_t>(nodes_->size()); }
  void truncate(std::uint32_t size);

 private:
  const ClockNode* raise(const ClockNode* node, unsigned height, ThreadId thread, EventId event);
  const ClockNode* merge(const ClockNode* ours, const ClockNode* theirs, unsigned height);

  using Nodes = std::deque<ClockNode>;
  std::shared_ptr<Nodes> nodes_ = std::make_shared<Nodes>();
  std::vector<std::shared_ptr<Nodes>> frozen_;  ///< They hold the first `base_`, and were shared with a copy.
  std::uint32_t base_ = 0;
};

}  // namespace heddle
