// What the state search has explored: states, and the steps that lead from one to the next.
//
// A state does not say what happens before what. That would multiply the states many times over, so it is
// worked out afterwards, along this graph's paths; see ignorance.hpp.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reductions/states/shared_memory.hpp"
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
  bool isSpurious = false;     ///< Or a stall: nothing promises it.
  bool isProbe = false;        ///< It never ran: its thread was waiting at it when the execution ended.
  std::uint32_t firstAccess = 0, accesses = 0;

  [[nodiscard]] bool reads() const {
    return operation.kind == OpKind::Load || operation.kind == OpKind::Update;
  }
};

struct alignas(8) Edge {
  StateId target = 0;
  TransitionId transition = 0;
};

struct State {
  struct alignas(8) Edges {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  } edges;
  Edge parent;                    ///< Back along the edge by which it was first reached.
  std::uint64_t time = 0;         ///< See known_times.hpp. 0 if the search does not follow time.
  std::uint32_t spurious = 0;     ///< How many such events have led to it.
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

  explicit StateGraph(const Sharing& sharing);

  LabelId intern(Label label, std::span<const PlainAccess> accesses);
  TransitionId intern(std::span<const LabelId> labels);

  /// Spurious events and time are only added on, so that they can be taken off again.
  static Fingerprint withSpurious(Fingerprint key, std::int64_t more) {
    return {key.low + more * kSpuriousStride, key.high};
  }
  static Fingerprint withTime(Fingerprint key, std::uint64_t time) {
    return {key.low + time, key.high + time};
  }
  [[nodiscard]] const Fingerprint& keyOf(StateId id) const { return states_.keyOf(id); }
  [[nodiscard]] Fingerprint timelessKeyOf(StateId id) const { return withTime(keyOf(id), -states_[id].time); }

  /// Adds the state that `make()` gives, unless the key is known. It has a higher id than its parent.
  template <typename Make>
  std::pair<StateId, bool> insert(const Fingerprint& key, StateId parent, Make make) {
    return states_.insert(key, make, parent + 1);
  }
  [[nodiscard]] std::optional<StateId> find(const Fingerprint& key) const { return states_.find(key); }
  /// Replaces the state's edges by this many. Until it is set, each leads to the end, by no step.
  void allocateEdges(State& state, std::uint32_t count) {
    std::atomic_ref(state.edges).store({edges_.extend(count), count}, std::memory_order_release);
  }

  /// A few of the ids below it may be of no state, and then no edge leads to them.
  [[nodiscard]] StateId size() const { return states_.size(); }
  State& operator[](StateId id) { return states_[id]; }
  const State& operator[](StateId id) const { return states_[id]; }
  void setEdge(StateId id, std::uint32_t index, Edge edge) {
    std::atomic_ref(edges_[states_[id].edges.first + index]).store(edge, std::memory_order_release);
  }
  [[nodiscard]] std::span<const Edge> edges(StateId id) const {
    return {edges_.data() + states_[id].edges.first, states_[id].edges.count};
  }
  /// Where the transition leads from a state that another process may be at work on; `kEnd` if that is not
  /// known.
  [[nodiscard]] StateId targetOf(StateId id, TransitionId transition) const;

  [[nodiscard]] std::span<const Label> labels() const { return labels_.values(); }
  [[nodiscard]] std::span<const PlainAccess> accesses(LabelId id) const {
    return {accesses_.data() + labels_[id].firstAccess, labels_[id].accesses};
  }
  [[nodiscard]] TransitionId transitions() const { return transitions_.size(); }
  [[nodiscard]] std::span<const LabelId> labelsOf(TransitionId id) const {
    return {steps_.data() + transitions_[id].firstStep, transitions_[id].steps};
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
  /// Each state's place in the tree of those paths. Neighbours in it share most of theirs.
  [[nodiscard]] std::vector<std::uint32_t> preorder() const;
  [[nodiscard]] std::size_t bytes() const;
  /// Call before it is shared. Returns how many states it has room for.
  std::size_t makeRoom();

 private:
  static constexpr std::uint64_t kSpuriousStride = 0x9e3779b97f4a7c15;

  struct Transition {
    std::uint32_t firstStep, steps;
  };

  SharedTable<State> states_;
  SharedArray<Edge> edges_;
  SharedTable<Label> labels_;
  SharedArray<PlainAccess> accesses_;
  SharedTable<Transition> transitions_;
  SharedArray<LabelId> steps_;
};

}  // namespace heddle::states
