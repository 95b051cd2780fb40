// Follows a thread from a read of an overwritten value, to learn whether its run can be given up.
//
// If the thread then stutters, the execution in which it read the newest value stands in for this one. That
// holds only if it has touched no other plain memory since, for threads yet to run could race with that.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

class StalePath final : Observer {
 public:
  explicit StalePath(Execution& execution) : execution_(execution) {}

  void forget() { thread_ = nullptr; }

  /// Runs the decision. A stale read is noticed only if `mayBeStale` is set.
  void run(const Pending& pending, const Decision& decision, bool mayBeStale) {
    if (thread_ != nullptr || mayBeStale) follow(pending, decision);
    thread_ == nullptr ? execution_.run(pending, decision) : runObserved(pending, decision);
  }

  /// Whether the iteration, since its last stale read, has done nothing that a race or a rule could show.
  [[nodiscard]] bool showsNothing(const Iteration& iteration) const;

 private:
  void follow(const Pending& pending, const Decision& decision);
  void runObserved(const Pending& pending, const Decision& decision);
  void onAccess(const MemoryAccess& access) override;
  [[nodiscard]] bool isUnpublished(EventId event) const;

  Execution& execution_;
  Observer* other_ = nullptr;
  const ThreadView* thread_ = nullptr;  ///< Null once it has done something new.
  EventId read_ = 0;
  bool wrote_ = false;
};

}  // namespace heddle
