// The await-aware reduction: what the optimal search does with a loop iteration that has stuttered.
//
// Lemma (blocked-iterations): a read that was not added maximally is never revisited or deleted, so every
// extension of its run keeps the iteration, and none is complete. The run can be given up if the thread has
// done nothing since that read which a race or a rule could show; see stale_path.hpp.
//
// Lemma (parking): TruSt runs the same complete executions under any order of threads, and to take back an
// iteration that has only just run is to have run other threads first.
#pragma once

#include "reductions/graph/work_list.hpp"
#include "reductions/loops/stale_path.hpp"
#include "reductions/loops/stutter_cache.hpp"
#include "reductions/strategies/picker.hpp"

namespace heddle {

class Awaits {
 public:
  Awaits(Execution& execution, WorkList& workList, Picker& picker)
      : execution_(execution), workList_(workList), picker_(picker) {}

  /// Call before each run.
  void reset() { stalePath_.forget(); }

  /// Runs one of a plan's new decisions. False if its value sends a loop straight round again, for good: like
  /// an inconsistent one, such a value begins no execution. A revisited read may be put off instead.
  bool tryOut(const Pending& pending, const Decision& decision, bool wasRevisited);
  /// Runs a decision that extends the plan.
  void run(const Pending& pending, const Decision& decision, bool mayBeStale) {
    stalePath_.run(pending, decision, mayBeStale);
  }

  /// Names the thread's state for the next two calls; 0 if nothing is known of it.
  [[nodiscard]] std::uint64_t keyOf(const ThreadView& thread) const;
  /// Parks the thread if the newest value is known only to keep it waiting.
  bool parksUntried(const ThreadView& thread, std::uint64_t key);
  /// Drops those of the alternatives from `first` on that are known only to keep it waiting.
  void dropStutteringReads(const ThreadView& thread, std::uint64_t key, std::size_t first);

  [[nodiscard]] bool isBlockedForGood(const Iteration& iteration) const;
  /// The events up to `planned` must stay.
  void parkIfFresh(Iteration iteration, EventId planned);

 private:
  /// In the step of the event `from`, or a later one.
  [[nodiscard]] bool touchesPlainMemory(const Iteration& iteration, EventId from) const;
  /// By the first lemma, whatever is assumed of other threads.
  [[nodiscard]] bool isBeyondRevisits(const Iteration& iteration) const;
  /// Drops the alternatives to the read `id` that take the same value from another overwritten write.
  void dropEqualReads(const Iteration& iteration, EventId id);
  void runYields(const ThreadView& thread);
  void deferRevisitedRead(Iteration iteration, EventId read);
  void takeBack(const Iteration& iteration, EventId first);

  Execution& execution_;
  WorkList& workList_;
  Picker& picker_;
  StutterCache cache_{execution_.program()};
  StalePath stalePath_{execution_};
};

}  // namespace heddle
