// Weak memory in the state search: the old messages that a thread may still take, and who has seen which.
//
// This is the view-based model of release and acquire (Kang, Hur, Lahav, Vafeiadis and Dreyer, POPL 2017,
// without promises), kept only for the locations and threads that may need it. It has no psc, so it allows
// all that rc11 and tso do, and more: a violation counts only if the real model allows its execution.
//
// An update that writes what it read and releases nothing is silent: it shares its source's message. So a
// spin on a test-and-set comes back to the same state.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "reductions/execution.hpp"
#include "reductions/states/old_values.hpp"
#include "runtime/vocabulary/fingerprint.hpp"

namespace heddle::states {

/// What the views cover. With nothing, every access takes the newest write.
struct Staleness {
  std::map<LocationId, std::set<ThreadId>> readers;
  bool hasFences = false;
  std::optional<OldValues> coarse;  ///< If set, it takes the place of the exact views.
};

class Views {
 public:
  Views(Execution& execution, Staleness covered) : execution_(execution), covered_(std::move(covered)) {}

  [[nodiscard]] const Staleness& covered() const { return covered_; }
  [[nodiscard]] bool empty() const { return covered_.readers.empty(); }

  [[nodiscard]] bool isCoarse() const { return !empty() && covered_.coarse; }

  /// Has exact views cover the thread's pending load or compare-exchange too, if one with the same callers
  /// has been seen to be stale. False if nothing has changed.
  bool coverIfStale(const ThreadView& thread);

  /// Appends the ways in which the thread can go on, the ordinary one first. Only coarse views need its
  /// `site`.
  void addMoves(const ThreadView& thread, Site site, std::vector<Decision>& moves) const;
  [[nodiscard]] bool isSilent(EventId id) const;
  /// How many messages are newer than the write of this rank. Coarse views count no further than 1.
  [[nodiscard]] std::uint32_t ageOf(LocationId location, std::uint32_t rank) const;
  [[nodiscard]] std::optional<std::uint32_t> rankOf(LocationId location, std::uint32_t age) const;
  /// The age of the oldest message that a thread may yet take.
  [[nodiscard]] std::uint32_t oldestKept(LocationId location) const;
  /// The rank of the write that a stale label takes.
  [[nodiscard]] std::optional<std::uint32_t> sourceOf(const Label& label) const {
    return isCoarse() ? OldValues::sourceOf(graph_, label) : rankOf(label.location, label.age);
  }

  /// False if a location has too many messages.
  bool addTo(Fingerprint& print) const;

 private:
  /// The age of the newest message that the clock has seen, or else `oldest`.
  [[nodiscard]] std::uint32_t ageSeenBy(Clock clock, LocationId location, std::uint32_t oldest) const;
  /// The same for all who have notified the location's waiters. A thread sees that much once it has locked
  /// their queue.
  [[nodiscard]] std::uint32_t ageNotified(LocationId location, std::uint32_t oldest) const;
  [[nodiscard]] bool isQueueOf(LocationId queue, LocationId location) const;
  [[nodiscard]] std::uint32_t oldestVisible(const Pending& pending) const;
  [[nodiscard]] std::uint32_t oldestNeeded(LocationId location, const std::set<ThreadId>& readers) const;
  void addThreadViews(Fingerprint& print, LocationId location, std::uint32_t oldest) const;
  [[nodiscard]] std::uint32_t ageAcquirable(ThreadId thread, LocationId location, std::uint32_t oldest) const;

  Execution& execution_;
  const Graph& graph_ = execution_.graph();
  Staleness covered_;
  std::set<std::uint32_t> staleChains_;
};

/// Runs the execution again, and tells whether its memory model allows it. If so it is back where it was.
bool isConsistent(Execution& execution);

}  // namespace heddle::states
