// What the optimal search does with a loop iteration that has stuttered: it gives up the run if nothing can
// rescue the iteration, and otherwise takes the iteration back where it may, so that no run ends blocked on
// it.
#pragma once

#include "reductions/loops/stutter_cache.hpp"
#include "reductions/strategies/picker.hpp"
#include "reductions/loops/stale_path.hpp"
#include "reductions/graph/work_list.hpp"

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
  [[nodiscard]] std::uint64_t keyOf(const Thread& thread) const;
  /// Parks the thread if the newest value is known only to keep it waiting.
  bool parksUntried(const Thread& thread, std::uint64_t key);
  /// Drops those of the alternatives from `first` on that are known only to keep it waiting.
  void dropFutileReads(const Thread& thread, std::uint64_t key, std::size_t first);

  [[nodiscard]] bool isHopeless(const Iteration& iteration) const;
  /// The events up to `planned` must stay.
  void parkIfFresh(Iteration iteration, EventId planned);

 private:
  void runYields(const Thread& thread);
  void deferRevisitedRead(Iteration iteration, EventId read);
  void takeBack(const Iteration& iteration, EventId first);
  [[nodiscard]] bool mayRace(const Thread& thread) const;

  Execution& execution_;
  WorkList& workList_;
  Picker& picker_;
  StutterCache futile_;
  StalePath stalePath_{execution_};
};

}  // namespace heddle
