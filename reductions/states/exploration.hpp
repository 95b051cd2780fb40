// Builds the state graph, depth first. A transition is one step and all the eager ones that can follow it.
//
// Lemma (subsumption): a state that has had a spurious event can do nothing that the same state without it
// can't. Nor can one whose threads have seen more of the same messages, as after a lap of a spin loop. So an
// edge to it may lead to that one instead. Livelocks are not hidden, since a stale read counts as no way out.
#pragma once

#include "reductions/results.hpp"
#include "reductions/states/backlog.hpp"
#include "reductions/states/counters.hpp"
#include "reductions/states/hand_over.hpp"
#include "reductions/states/laps.hpp"
#include "reductions/states/memory_share.hpp"
#include "reductions/states/stepper.hpp"

namespace heddle::states {

/// What a search has found its states to need.
struct Precision {
  Staleness staleness;
  bool approximates = false;
  std::optional<Counters> counters;  ///< Made anew for each search.
  bool isExact =
      false;  ///< Otherwise the graph may have paths that seem to race and that no execution takes.
  bool followsTime = false;
};

class Exploration {
 public:
  /// Thrown when the test has done something that changes what a state or a step is.
  struct StartAgain {};
  /// Thrown unless the precision `followsTime`.
  struct ClockMoved {};

  Exploration(Execution& execution, Contention& contention, Precision& precision, bool isShared);

  [[nodiscard]] StateGraph& graph() { return graph_; }
  [[nodiscard]] Backlog& backlog() { return backlog_; }
  [[nodiscard]] Stepper& stepper() { return stepper_; }
  [[nodiscard]] const Views& views() const { return views_; }

  void warmUp(Results& results);
  /// Puts in the backlog that these states' edges are to be found anew.
  void reopen(std::vector<StateId> states);
  /// Hands the execution's faults, if it has any, to `results`, and throws.
  void throwIfFaulty(Results& results);

  // The rest is for teamwork.hpp. The program must report to the stepper.

  /// Goes to the top of the stack, from wherever the execution is.
  void resume();
  /// Runs one transition, or opens a state. False if there is nothing to do now.
  bool step(Results& results, bool isWorker);
  /// Call after `step` has thrown. Moves what it was doing to the backlog, for the worker.
  void giveBackStep();
  /// Moves the oldest edge of the stack that has not been run to the backlog, unless it is the only one.
  void shareOldestEdge();
  void giveBackStack();
  /// In a new copy of the worker, whose stack and batches stay the worker's.
  void becomeHelper();
  /// Call when the backlog is over.
  void finishGraph();

  /// False once a run has used a real file, which two processes would do at once.
  [[nodiscard]] bool mayBeShared() const { return sharing_.isPossible && !usesFiles_; }
  /// Call before the first helper is made, and after the last has ended.
  void share(bool shares);
  [[nodiscard]] bool isShared() const { return sharing_.isActive; }

 private:
  /// The moves at the end of `moves_`, from `first` on.
  struct Choice {
    std::size_t first = 0;
    Site eagerSite = 0;
    bool isFull = false;
    bool isMidStep = false;
  };
  /// Its edges from `next` up to `end` are yet to be run. Edge `i` has the move `firstMove + i - firstEdge`.
  struct Frame {
    StateId state;
    EventId size;
    Site eagerSite;
    std::size_t firstMove;
    std::uint32_t firstEdge, next, end;
  };

  void forgetStack();
  Choice choose(Site stepSite);
  void addExits();
  void requireFingerprint() const;
  void watchForCounter();
  Fingerprint programFingerprint(const Choice& choice);
  [[nodiscard]] bool makesMessage(const Label& label) const;
  std::optional<StateId> findSubsuming(const Fingerprint& key, std::uint32_t spurious);
  StateId arrive(Edge back, const Choice& choice, std::uint32_t spuriousBefore, Results& results);
  void describe(State& state, const Choice& choice, bool allocatesEdges);
  void push(const Laps::Stop& stop, const Choice& choice, std::uint32_t firstEdge);
  void begin(const Task& task, Results& results);
  [[nodiscard]] Task taskOf(const Frame& frame, std::uint32_t edge) const;
  [[nodiscard]] std::optional<Edge> closeDiamond() const;
  Edge runTransition(const Task& task, Results& results);
  Edge finish(Results& results);
  Edge endAt(StateId end);
  void checkAssumptions(Results& results);
  void checkConsistency();

  Execution& execution_;
  Program& program_ = execution_.program();
  Contention& contention_;
  Precision& precision_;
  std::uint64_t allowedBytes_ = memoryShare(execution_.settings());
  bool hasRules_ = execution_.sawRule();
  bool isEager_ = execution_.uses(Pruning::EagerSteps);
  bool subsumes_;
  bool followsTime_;
  bool closesDiamonds_ = !followsTime_ && execution_.uses(Pruning::Diamonds);
  bool usesFiles_ = false;
  Sharing sharing_;
  StateGraph graph_{sharing_};
  Backlog backlog_{sharing_};
  Views views_;
  Stepper stepper_;
  Laps laps_{graph_};
  bool holdsTask_ = false;  ///< The stack has come of one that is not yet finished.
  Task running_;
  std::vector<Frame> stack_;
  std::size_t spentFrames_ = 0;  ///< None of the stack's first so many has an edge to run.
  std::uint32_t steps_ = 0;
  std::vector<Decision> moves_;
  std::vector<LabelId> labels_;
};

}  // namespace heddle::states
