// The stutter test: decides which loop iterations can be dropped.
//
// An iteration that leaves its thread and memory as they were has stuttered, and the thread goes no further.
//
// Lemma (stutter): an execution with such an iteration ends as the one without it does, and later writes
// revisit the iteration's reads, which gives that one (after Awamoche; Kokologiannakis, Marmanis, Vafeiadis,
// CAV 2023). The exception is another thread that acted on a value which the iteration set and took back, or
// wrote one that the iteration changed; `neededRetry` looks for that.
//
// There is no lemma for idle-loops, which stops a loop that seems endless although its state keeps changing.
// A verdict that rests on it is `bounded`.
#pragma once

#include <optional>
#include <set>

#include "reductions/graph/trail.hpp"
#include "reductions/loops/slow_paths.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle {

/// The events of `thread` in (from, to].
struct Iteration {
  const ThreadView* thread = nullptr;
  EventId from = 0;
  EventId to = 0;
  std::uint32_t retries = 0;  ///< How many such iterations came right before it.
  bool stops = false;         ///< The thread goes no further.
  bool isCut = false;         ///< It is not known to have stuttered.
  bool writes = false;
  bool changesValues = false;
  bool wrotePlain = false;
  bool chooses = false;      ///< Has a choice or a wait that may time out.
  bool isVoluntary = false;  ///< Has a spurious event, or a choice other than the first.

  /// Whether another run of it could go differently, or show another thread something new.
  [[nodiscard]] bool mayVary() const { return chooses || changesValues || wrotePlain; }
};

class Stutters {
 public:
  static constexpr std::uint32_t kMaxRetries = 3;

  Stutters(const Trail& trail, const Settings& settings) : trail_(trail), settings_(settings) {}

  /// How many iterations that change values and change them back a thread may make in a row.
  std::uint32_t allowedRetries = 0;
  /// Loops that seem endless although their state keeps changing. Once a thread has gone round one
  /// `lapsBeforeCut` times, it goes on only while nothing else can. That needs it to have left atomics alone
  /// for a while, unless the site is among `busySites`.
  std::set<std::uint32_t> cutSites;
  std::set<std::uint32_t> busySites;
  std::uint32_t lapsBeforeCut = 1;
  SlowPaths slowPaths;

  /// Call after each of the thread's events that leaves it at a place that it has visited before.
  void judge(const ThreadView& thread);
  void truncate(EventId size) {
    while (!iterations_.empty() && iterations_.back().to > size) iterations_.pop_back();
    if (lockCycleAt_ > size) lockCycleAt_ = 0;
  }

  /// The iteration that has stopped the thread, if one has.
  [[nodiscard]] const Iteration* stopping(const ThreadView& thread) const {
    return thread.repeat.since == kNoVisit || iterations_.empty() ? nullptr : findStopping(thread);
  }
  /// The iteration, stopping or not, that the last event has ended, if it has.
  [[nodiscard]] const Iteration* justEnded(const ThreadView& thread) const {
    return !iterations_.empty() && iterations_.back().to == thread.epoch ? &iterations_.back() : nullptr;
  }
  /// Whether a loop has been seen to go on beside a cycle of locks. From then on every loop is cut, so that
  /// the run ends in that deadlock. Other threads are left to finish or to block, and the report says where.
  [[nodiscard]] bool sawLockCycle() const { return lockCycleAt_ != 0; }
  /// Whether its latest iteration was cut, at most so many events ago.
  [[nodiscard]] bool wasCutWithin(const ThreadView& thread, EventId events) const;
  /// Whether it would go the same way again: nothing that it touched has changed since.
  [[nodiscard]] bool isCurrent(const Iteration& iteration) const;
  [[nodiscard]] bool writesTo(const Iteration& iteration, LocationId location) const;
  /// Whether no revisit can ever change it.
  [[nodiscard]] bool isBlockedForGood(const Iteration& iteration) const;
  /// A stopped iteration that other threads depend on, as they do on all its retries before it.
  [[nodiscard]] const Iteration* neededRetry() const;
  [[nodiscard]] bool empty() const { return iterations_.empty(); }

  /// Calls `visit(EventId)`, from the last event to the first.
  template <typename Visit>
  void forEachEvent(const Iteration& iteration, Visit visit) const {
    for (EventId id = iteration.to; id > iteration.from; id = trail_.graph[id].previous) visit(id);
  }

 private:
  struct Footprint {
    LocationId location;
    EventId firstWrite;
    EventId lastWrite;
    Value change;
  };

  [[nodiscard]] const Iteration* latest(const ThreadView& thread) const;
  [[nodiscard]] const Iteration* findStopping(const ThreadView& thread) const;
  [[nodiscard]] const Iteration* holding(EventId id) const;
  /// Whether the access is current, if it is or reads the write at `rank`.
  [[nodiscard]] bool isCurrentAt(const Event& event, std::uint32_t rank, Value read) const;
  [[nodiscard]] std::optional<Value> valueBefore(EventId write) const;
  bool leavesMemoryAlone(Iteration& iteration) const;
  [[nodiscard]] bool spansStandstill(const Iteration& iteration) const;
  [[nodiscard]] bool isObserved(const Iteration& iteration, const std::set<const Iteration*>& needed) const;

  const Trail& trail_;
  const Settings& settings_;
  std::vector<Iteration> iterations_;
  EventId lockCycleAt_ = 0;
  mutable std::vector<Footprint> footprints_;
};

}  // namespace heddle
