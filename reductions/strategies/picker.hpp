// Picks the thread that extends a run of the optimal search.
//
// Any order gives the same executions, so this one is chosen to block few: a thread whose loop would only go
// round again is parked, until a write gives it a reason to run or no other thread can.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

class Picker {
 public:
  explicit Picker(Execution& execution) : execution_(execution) {}

  /// Call before each run. After the first, threads start early, so that they need not start again when the
  /// search goes back.
  void reset(bool isFirst, bool joinsLate) {
    startsEarly_ = !isFirst;
    joinsLate_ = joinsLate && !isFirst;
    parked_.clear();
    insistent_.clear();
  }
  /// Null at the end of the run.
  ThreadView* pick();
  /// A thread that is in the middle of a step while there is a fault.
  [[nodiscard]] ThreadView* halfwayBesideFault() const {
    return execution_.view().faults.empty() ? nullptr : findHalfway();
  }

  /// False once the thread has been unparked for want of another.
  [[nodiscard]] bool mayPark(const ThreadView& thread) const {
    return std::ranges::find(insistent_, &thread) == insistent_.end();
  }
  /// Until `location` is written by an event after `settled`. Call once for each location that may help.
  void park(const ThreadView& thread, LocationId location, EventId settled);
  /// Call after each event that stays in the graph.
  void noteProgress();

 private:
  /// Each thread that has started adds its stack to every checkpoint, and each late join is run again.
  static constexpr ThreadId kMostRearranged = 32;

  struct Parked {
    const ThreadView* thread;
    LocationId location;
  };

  [[nodiscard]] bool isEager(const ThreadView& thread) const;
  [[nodiscard]] ThreadView* findHalfway() const;
  [[nodiscard]] bool joinsLate(const ThreadView& thread) const {
    return joinsLate_ && thread.pending->kind == OpKind::Join &&
           execution_.status().threads <= kMostRearranged;
  }
  [[nodiscard]] ThreadView* pickOldest() const;
  ThreadView* pickEager();
  void wakeUpTo(EventId last);

  Execution& execution_;
  std::vector<Parked> parked_;
  std::vector<const ThreadView*> insistent_;
  bool startsEarly_ = false;
  bool joinsLate_ = false;
  EventId wakeChecked_ = 0;
  std::uint64_t shuffle_ = 0;
};

}  // namespace heddle
