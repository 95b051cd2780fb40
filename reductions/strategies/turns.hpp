// The reduction of a search with a bound on preemptions.
//
// A turn is a stretch of one thread's events. It ends in a preemption, or for free if the thread waits or
// gives way. Two turns are independent if neither writes what the other touches, or what the other waits on
// when it ends. Swapping them then changes neither the graph nor the price of any switch.
//
// Lemma (equivalent-turns): order schedules by their number of turns, and then by their first difference,
// with going on before switching, and an older thread before a younger. Each of these rewrites gives a lesser
// schedule with the same graph and no more preemptions. So the least of a graph's schedules within the bound
// admits none of them in any prefix, and is run.
//
// - A thread's first step after a preemption moves back to its previous turn, over independent ones.
// - A turn moves back over independent ones, to its thread's previous turn or before a younger thread's.
// - A preempted turn moves forward over independent ones, to its thread's next turn. Any turn could, but the
//   first runs of a search would then often be needless ones, and none would end for a long time.
//
// Lemma (idle-turns): a turn that touches no atomic, lock or queue can always move forward, to its thread's
// next turn or to where nothing else can run. So only idle turns need follow one. Its plain accesses race
// with the same others there. But a rule sees other states, and a race with a step that has been stopped is
// passed over. A run with either withdraws this pruning, and `--keep-going` does not use it.
//
// Only the run so far is looked at, so the counts do not depend on how the work is divided.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

/// What it costs to switch away from a thread.
enum class SwitchCost : std::uint8_t { Free, Preemption, Impossible };

class Turns {
 public:
  explicit Turns(Execution& execution) : execution_(execution) {}

  bool postponesIdleTurns = false;

  /// Call before and after each event. One that `isLastResort` runs only since nothing else can; no turn
  /// moves across it.
  void beforeEvent(const ThreadView& thread, bool isLastResort);
  void afterEvent(SwitchCost cost);

  /// Each tells whether a lesser schedule stands for every run that goes on so: in any way; with the end of
  /// the present turn; or with a turn of that thread.
  [[nodiscard]] bool isNeedless();
  [[nodiscard]] bool endsNeedlessly();
  [[nodiscard]] bool resumesNeedlessly(const ThreadView& thread);
  /// Whether the present turn may not end while this thread can run.
  [[nodiscard]] bool idlesBeside(const ThreadView& runnable) const;

 private:
  /// A location, or a thread's start or end.
  struct Touch {
    std::uint32_t object;
    bool writes;
  };
  /// An event's touches begin at the previous mark's `end`.
  struct Mark {
    std::uint32_t waits = 0;  ///< Those from here on are what its thread then waits on.
    std::uint32_t end = 0;
    EventId turn = 0;  ///< The first event of its turn.
    SwitchCost cost = SwitchCost::Free;
    bool isLastResort = false;
    bool isIdle = false;       ///< Its turn is, so far.
    bool isFirstStep = false;  ///< Of its turn.
  };
  /// The latest footprints that have an object.
  struct Stamps {
    std::uint64_t touched = 0;
    std::uint64_t written = 0;
  };

  void touch(const Iteration& iteration, bool reads, bool writes);
  [[nodiscard]] bool applies(Pruning pruning) const;
  [[nodiscard]] bool counted(Pruning pruning) const;
  bool takeFootprint(EventId first, EventId last, bool withWaits);
  [[nodiscard]] bool isIndependent(EventId first, EventId last) const;

  Execution& execution_;
  std::vector<Mark> marks_{1};  ///< By event.
  std::vector<Touch> touches_;
  std::vector<Stamps> stamps_;  ///< By object.
  std::uint64_t footprint_ = 0;
};

}  // namespace heddle
