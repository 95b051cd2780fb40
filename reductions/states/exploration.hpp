// Builds the state graph, depth first. A transition is one step and all the eager ones that can follow it.
//
// Lemma (subsumption): a state that has had a spurious event can do nothing that the same state without it
// can't. Nor can one whose threads have seen more of the same messages, as after a lap of a spin loop. So an
// edge to it may lead to that one instead. Livelocks are not hidden, since a stale read counts as no way out.
#pragma once

#include <deque>
#include "reductions/results.hpp"
#include "reductions/states/memory_share.hpp"
#include "reductions/states/stepper.hpp"

namespace heddle::states {

/// Thrown when the state search can't give the verdict. It completes "The state search stopped, since ...".
struct HandOver {
  std::string reason;
};

class Exploration {
 public:
  /// Thrown when the test has done something that changes what a state or a step is.
  struct StartAgain {};

  /// Unless it `isExact`, the graph may have paths that seem to race and that no execution takes.
  Exploration(Execution& execution, Contention& contention, Staleness staleness, bool isExact);

  [[nodiscard]] StateGraph& graph() { return graph_; }
  [[nodiscard]] Stepper& stepper() { return stepper_; }
  [[nodiscard]] const Views& views() const { return views_; }

  /// Random runs, which find most of the contended sites before any work rests on the others.
  void warmUp(Results& results);
  /// Has `run` find the edges of these states anew.
  void reopen(std::vector<StateId> states);
  /// False if `results` wants an answer, or the graph has this many states, before all open ones are done.
  bool run(Results& results, StateId pauseAt);
  /// Hands the execution's faults, if it has any, to `results`, and throws.
  void throwIfFaulty(Results& results);

 private:
  /// The moves at the end of `moves_`, from `first` on.
  struct Choice {
    std::size_t first = 0;
    Site eagerSite = 0;
    bool isFull = false;
    bool isMidStep = false;
  };
  struct Frame {
    StateId state;
    EventId size;
    Choice choice;
    Fingerprint program;  ///< The state without its views. Set only if there are any.
    bool followsMessage;  ///< The transition to it has done more to the views than advance them.
    std::uint32_t taken = 0;
  };

  /// A state that a spurious event has led to. It waits until those that may subsume it are known.
  struct Deferred {
    StateId state;
    std::uint32_t spurious;
    Fingerprint print;
  };

  Choice choose(Site stepSite);
  void addExits();
  void requireFingerprint() const;
  Fingerprint programFingerprint(const Choice& choice);
  [[nodiscard]] bool makesMessage(const Label& label) const;
  [[nodiscard]] std::optional<StateId> findLapStart(const Fingerprint& program, bool followsMessage) const;
  std::optional<StateId> findSubsuming(const Fingerprint& print, std::uint32_t spurious);
  StateId arrive(Edge back, const Choice& choice, std::uint32_t spuriousBefore, Results& results);
  void openNext(Results& results);
  void open(StateId state, const Choice& choice, const Fingerprint& program, bool followsMessage);
  Edge runTransition(StateId from, Decision decision, Site eagerSite, Results& results);
  Edge finish(Results& results);
  Edge endAt(StateId end);
  void checkAssumptions(Results& results);
  void checkConsistency();

  Execution& execution_;
  Program& program_ = execution_.program();
  Contention& contention_;
  std::uint64_t allowedBytes_ = memoryShare(execution_.settings());
  bool hasRules_ = execution_.sawRule();
  bool isEager_ = execution_.uses(Pruning::EagerSteps);
  bool subsumes_;
  StateGraph graph_;
  Views views_;
  Stepper stepper_;
  std::vector<StateId> open_;
  std::deque<Deferred> deferred_;
  std::vector<Frame> stack_;
  std::vector<Decision> moves_;
  std::vector<LabelId> labels_;
};

}  // namespace heddle::states
