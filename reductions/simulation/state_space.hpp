// The states and transitions of an exhaustive simulation, learnt from the test as they are needed.
//
// A node's step depends only on that node, its input and the test's own memory: the contexts see to that.
// So the test's code runs once for each such triple, and once for each combination of the nodes that rules
// read. A step that writes the history runs once more for each value of that. All else is done on small
// numbers that stand for fingerprints.
#pragma once

#include <deque>

#include "reductions/fingerprint_map.hpp"
#include "reductions/simulation/enumerated_choices.hpp"
#include "reductions/simulation/slice.hpp"

namespace heddle::simulation {

/// A message on its way.
struct Message {
  std::uint32_t content = 0;
  int from = kTest;
  int to = kTest;
  bool asleep = false;
};

struct NodeSlot {
  std::uint32_t state = 0;
  bool asleep = false;  ///< Of all its steps but deliveries.
};

/// What is marked asleep need not be taken from here: see `DepthFirstSearch`.
struct State {
  std::uint32_t test = 0;
  std::uint32_t history = 0;
  FaultBudget left;
  std::vector<NodeSlot> nodes;
  std::vector<Message> network;  ///< In order of sending.
};

/// A step that a state allows.
struct EnabledStep {
  Step step;
  std::uint32_t message = 0;  ///< Of a delivery: its index in the network.

  [[nodiscard]] bool isDue() const { return step.isDue(); }
};

/// One way in which a step turns out.
struct Transition {
  std::vector<std::uint64_t> answers;  ///< To its draws.
  Ending ending = Ending::GoesOn;
  int drops = 0;
  int duplicates = 0;
  std::uint32_t test = 0;
  bool mayWriteHistory = false;          ///< In this way of turning out, or another.
  std::optional<std::uint32_t> history;  ///< The new one.
  std::vector<std::uint32_t> nodes;      ///< The new state of a local step's node, or else of all.
  std::vector<Message> sent;
  std::vector<Failure> failures;
};

struct Move {
  Step step;
  const Transition* transition = nullptr;

  [[nodiscard]] int faults() const {
    const bool placed = step.kind == StepKind::Crash || step.kind == StepKind::Partition;
    return transition->drops + transition->duplicates + (placed ? 1 : 0);
  }
  bool operator==(const Move&) const = default;
};

/// From the first state.
using Path = std::vector<Move>;

class StateSpace {
 public:
  explicit StateSpace(Simulation& simulation);

  [[nodiscard]] Simulation& simulation() const { return simulation_; }
  [[nodiscard]] State first() const { return {.left = simulation_.budget()}; }
  /// Each node's steps in turn, and then those that touch all. The order is the same in every process.
  void listEnabled(const State& state, std::vector<EnabledStep>& enabled) const;
  /// `path` leads to `state`. The first has no faults. They last as long as this object.
  const std::vector<Transition>& transitions(const State& state, const EnabledStep& option, const Path& path);
  /// Wakes what the step depends on.
  static void apply(State& state, const EnabledStep& option, const Transition& transition);
  /// What the rules find in the state, in order. Valid until the next call.
  const std::vector<Failure>& checkRules(const State& state, const Path& path);
  [[nodiscard]] Fingerprint fingerprint(const State& state) const;

  /// The nodes that a rule has ever read.
  [[nodiscard]] const std::vector<int>& watchedNodes() const { return watched_; }
  /// Grows with the time spent, but is the same on every machine.
  [[nodiscard]] std::uint64_t effort() const { return effort_; }
  /// Leaves the test where the path ends.
  void visit(const Path& path);
  /// Call after running the test in any other way.
  void forgetPosition() { isPositioned_ = false; }

 private:
  struct TestView : TestSnapshot {
    Fingerprint past;  ///< Of what the body's steps have seen, for it may keep that in registers.
  };

  void addDeliveries(const State& state, int node, std::vector<EnabledStep>& enabled) const;
  void take(const Step& step);
  void refuseAsNondeterministic() const;
  Transition learn(const State& state, const Step& step, const Fingerprint& cause);
  std::uint32_t learnNode(int node);
  std::uint32_t learnTest(const Fingerprint& past);
  [[nodiscard]] Fingerprint fingerprintForRules(const State& state) const;
  [[nodiscard]] std::vector<Failure> failuresSince(std::size_t first) const;

  Simulation& simulation_;
  bool isFifo_;
  EnumeratedChoices answers_;
  bool isPositioned_ = false;
  Path position_;
  std::uint64_t effort_ = 0;

  FingerprintMap names_;  ///< Of nodes' states, the test's, histories and contents of messages.
  std::vector<NodeSnapshot> nodes_;
  std::vector<TestView> tests_;
  std::vector<Fingerprint> contents_;
  std::vector<Fingerprint> histories_{1};
  FingerprintMap causes_;
  std::deque<std::vector<Transition>> effects_;
  std::vector<int> watched_;
  FingerprintMap judged_{FingerprintMap::kCacheSlots};
  std::vector<std::vector<Failure>> judgements_;
};

}  // namespace heddle::simulation
