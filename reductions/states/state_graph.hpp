// What the state search has explored: states, and the steps that lead from one to the next.
//
// A state does not say what happens before what. That would multiply the states many times over, so it is
// worked out afterwards, along this graph's paths; see ignorance.hpp.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reductions/fingerprint_map.hpp"
#include "runtime/vocabulary/operation.hpp"

namespace heddle::states {

using StateId = std::uint32_t;
using LabelId = std::uint32_t;
using TransitionId = std::uint32_t;
/// Names the place at which a thread's step begins, and the address that it accesses there. Never 0.
using Site = std::uint64_t;

struct PlainAccess {
  enum Kind : std::uint8_t {
    Ordinary,
    Excused,   ///< It races only with an implicit one.
    Implicit,  ///< The start or the end of a lifetime.
  };

  Range range;
  bool writes = false;
  Kind kind = Ordinary;
};

/// An event without its history. The plain accesses that follow it belong to it.
struct Label {
  Operation operation;
  Value found = 0;     ///< What an update or a stale load read.
  Site eagerSite = 0;  ///< Where its step began, if no other thread was tried before that step.
  Site site = 0;       ///< Its own, if it is a read that could be stale.
  LocationId location = 0;
  ThreadId thread = 0;
  ThreadId other = 0;  ///< The thread that it starts or joins.
  std::uint32_t variant = 0;
  std::uint32_t age = 0;  ///< How many newer messages the location had than the one that it took.
  Order order = Order::Relaxed;
  bool writes = false;
  bool isSilent = false;       ///< It writes, and makes no new message; see views.hpp.
  bool learnsNothing = false;  ///< It takes an old value, of no message in particular; see old_values.hpp.
  bool commutes = false;       ///< With others of its kind; see contention.hpp.
  bool isSpurious = false;
  bool isProbe = false;  ///< It never ran: its thread was waiting at it when the execution ended.

  [[nodiscard]] bool reads() const {
    return operation.kind == OpKind::Load || operation.kind == OpKind::Update;
  }
};

struct Edge {
  StateId target = 0;
  TransitionId transition = 0;
};

struct State {
  std::uint32_t firstEdge = 0;
  std::uint32_t edges = 0;
  Edge parent;                    ///< Back along the edge by which it was first reached.
  bool isFull : 1 = false;        ///< Every thread that can run was tried.
  bool awaitsWaking : 1 = false;  ///< A thread has chosen to be woken before its deadline, and is asleep.
  bool isLast : 1 = false;        ///< The threads only go round in circles, so the program may end here.
};

class StateGraph {
 public:
  /// The program has ended.
  static constexpr StateId kEnd = 0;
  /// A thread that chose to be woken never was. The execution in which it times out stands for this one.
  static constexpr StateId kBlocked = 1;
  static constexpr StateId kDropped = 2;  ///< By a false `assume`.
  static constexpr StateId kRoot = 3;

  /// An edge that is yet to be set leads to the end, by no step.
  StateGraph() { intern(std::span<const LabelId>()); }

  LabelId intern(const Label& label, std::span<const PlainAccess> accesses);
  TransitionId intern(std::span<const LabelId> labels);
  /// Adds the state, with this way back, unless it is known. The first is the root.
  std::pair<StateId, bool> insert(const Fingerprint& fingerprint, Edge parent);
  [[nodiscard]] std::optional<StateId> find(const Fingerprint& fingerprint) const {
    const std::uint64_t* id = stateIds_.find(fingerprint);
    return id == nullptr ? std::nullopt : std::optional(static_cast<StateId>(*id));
  }
  /// Replaces the state's edges by this many, which are yet to be set.
  void allocateEdges(StateId state, std::uint32_t count);

  [[nodiscard]] StateId size() const { return static_cast<StateId>(states_.size()); }
  State& operator[](StateId id) { return states_[id]; }
  const State& operator[](StateId id) const { return states_[id]; }
  Edge& edge(StateId id, std::uint32_t index) { return edges_[states_[id].firstEdge + index]; }
  [[nodiscard]] std::span<const Edge> edges(StateId id) const {
    return {edges_.data() + states_[id].firstEdge, states_[id].edges};
  }

  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  [[nodiscard]] std::span<const PlainAccess> accesses(LabelId id) const {
    return {accesses_.data() + accessBounds_[id], accesses_.data() + accessBounds_[id + 1]};
  }
  [[nodiscard]] TransitionId transitions() const { return static_cast<TransitionId>(stepBounds_.size() - 1); }
  [[nodiscard]] std::span<const LabelId> labelsOf(TransitionId id) const {
    return {steps_.data() + stepBounds_[id], steps_.data() + stepBounds_[id + 1]};
  }
  /// For each transition, whether one of its labels `matches`.
  template <typename Predicate>
  [[nodiscard]] std::vector<bool> transitionsWith(Predicate matches) const {
    std::vector<bool> byLabel(labels_.size());
    for (LabelId id = 0; id < labels_.size(); ++id) byLabel[id] = matches(id);
    std::vector<bool> found(transitions());
    for (TransitionId id = 0; id < found.size(); ++id) {
      for (const LabelId label : labelsOf(id)) found[id] = found[id] || byLabel[label];
    }
    return found;
  }

  /// The transitions by which the state was first reached.
  [[nodiscard]] std::vector<TransitionId> pathTo(StateId id) const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  std::vector<State> states_{kRoot};
  std::vector<Edge> edges_;
  std::vector<Label> labels_;
  std::vector<PlainAccess> accesses_;
  std::vector<std::size_t> accessBounds_{0};
  std::vector<LabelId> steps_;
  std::vector<std::size_t> stepBounds_{0};
  FingerprintMap stateIds_, labelIds_, transitionIds_;
};

}  // namespace heddle::states
