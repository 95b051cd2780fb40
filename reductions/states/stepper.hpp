// Moves the execution for the state search, and turns its events into labels and back.
#pragma once

#include "reductions/states/contention.hpp"
#include "reductions/states/views.hpp"

namespace heddle::states {

class Stepper final : public Observer {
 public:
  /// Thrown before a helper could use a name that the worker does not share.
  struct Discovery {};

  Stepper(Execution& execution, StateGraph& graph, Contention& contention, const Views& views,
          bool letsCommute)
      : execution_(execution),
        graph_(graph),
        contention_(contention),
        views_(views),
        letsCommute_(letsCommute) {}

  /// Of the step that begins with the thread's pending operation.
  Site siteOf(const ThreadView& thread);
  void addMoves(const ThreadView& thread, std::vector<Decision>& moves) {
    views_.addMoves(thread, views_.isCoarse() ? siteOf(thread) : 0, moves);
  }
  /// True if it was a commuting update.
  bool run(const Decision& decision, Site eagerSite);
  /// The program must report to this observer.
  LabelId runAndLabel(const Decision& decision, Site eagerSite);
  /// Appends one for each thread that waits at an access.
  void addProbes(std::vector<LabelId>& labels);

  /// Runs the transition again, up to its first fault. False if it does not fit.
  bool replay(TransitionId transition);
  /// Forgets where the execution is.
  void reset();
  /// Goes along the path by which the state was first reached. Returns its last label's eager site.
  Site goTo(StateId state);
  /// Call when the execution has gone back by other means.
  void noteReturn(EventId size) {
    while (!path_.empty() && path_.back().size > size) path_.pop_back();
  }
  /// Makes a return to this point cheap, unless the checkpoints are too many for that.
  void checkpoint();

  /// Call in a new helper.
  void forbidDiscoveries() { allowedDiscoveries_ = program_.view().discoveries; }
  [[nodiscard]] bool isInHelper() const { return allowedDiscoveries_ != UINT64_MAX; }
  void throwIfDiscovery() const {
    if (program_.view().discoveries > allowedDiscoveries_) throw Discovery{};
  }

  void onAccess(const MemoryAccess& access) override;
  void onImplicitWrite(Range range) override { accesses_.push_back({range, true, PlainAccess::Implicit}); }
  void onForgetReads(Range range) override;

 private:
  struct Passed {
    TransitionId transition;
    EventId size;
  };

  Label describe(const ThreadView& thread) const;

  Execution& execution_;
  Program& program_ = execution_.program();
  StateGraph& graph_;
  Contention& contention_;
  const Views& views_;
  bool letsCommute_;
  std::uint64_t allowedDiscoveries_ = UINT64_MAX;
  std::vector<PlainAccess> accesses_;
  std::vector<Site> sitesAfter_{0};  ///< By event, of its thread's next step; 0 until asked for.
  std::vector<Passed> path_;
};

}  // namespace heddle::states
