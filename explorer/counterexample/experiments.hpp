// Finds what a violation hangs on: the decisions and the orderings without which it goes away.
#pragma once

#include "reductions/deadline.hpp"
#include "reductions/shrinking/guided_run.hpp"

namespace heddle {

/// An operation, a plain access or a release of memory.
struct Touch {
  ThreadId thread = 0;
  EventId event = 0;  ///< The operation, or the thread's last before the access.
  Range memory;
  bool writes = false;
  bool frees = false;
  /// A copy. Its transition may be called only if it is `blocking`: another may belong to a derived type.
  std::optional<Operation> operation;
  std::uint32_t choices = 0;  ///< The values of a `choose`, or the threads that a notification may wake.
  Backtrace stack;            ///< Only of one that the failing run does not get to.
};

/// Two conflicting touches by different threads. The test passes with the second one first.
struct Ordering {
  Touch first;
  Touch second;
};

struct Decisive {
  EventId event = 0;
  std::uint32_t otherVariant = 0;  ///< With which the violation goes away.
};

struct Evidence {
  /// Stale reads, spurious events, time-outs, stalls, and choices of a value or of a thread to wake.
  std::vector<Decisive> decisions;
  /// One; or two that enclose another thread's steps between the first's `first` and the second's `second`.
  std::vector<Ordering> orderings;
  std::uint32_t failingSchedules = 0;  ///< How many unrelated schedules were tried, if they all fail.
};

/// `guide` is of a run that ends in `target`. Runs the test many times, until the deadline at most.
Evidence experiment(Execution& execution, const Finding& target, const Guide& guide,
                    const Deadline& deadline);

inline bool takesLock(Action action) {
  return action == Action::Lock || action == Action::LockShared || action == Action::Relock;
}

}  // namespace heddle
