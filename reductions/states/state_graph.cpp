#include "reductions/states/state_graph.hpp"

#include <algorithm>

namespace heddle::states {
namespace {

constexpr std::size_t kStatesPerBatch = 256;
constexpr std::size_t kEdgesPerBatch = 2048;

constexpr std::uint64_t pair(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

template <typename... Small>
constexpr std::uint64_t packBytes(Small... values) {
  std::uint64_t word = 0;
  ((word = word << 6 | static_cast<std::uint64_t>(values)), ...);
  return word;
}

}  // namespace

StateGraph::StateGraph(const Sharing& sharing)
    : states_(sharing, kStatesPerBatch),
      edges_(sharing, kEdgesPerBatch),
      labels_(sharing),
      accesses_(sharing),
      transitions_(sharing),
      steps_(sharing) {
  intern(std::span<const LabelId>());
  for (const StateId id : {kEnd, kBlocked, kDropped, kRoot})
    states_.insert(Fingerprint().add(id), [] { return State{}; });
}

LabelId StateGraph::intern(Label label, std::span<const PlainAccess> accesses) {
  const Operation& operation = label.operation;
  Fingerprint key;
  key.add(pair(label.location, label.thread)).add(label.eagerSite + 2 * label.site);
  key.add(packBytes(operation.kind, operation.action, label.order,
                    operation.fresh + 2 * operation.followsNotifications + 4 * operation.endsRelease,
                    operation.blocking, label.writes, label.isSilent, label.commutes, label.isSpurious,
                    label.isProbe));
  if ((label.variant | label.age | label.other) != 0)
    key.add(pair(label.variant, label.age)).add(label.other).add(label.found);
  if (operation.kind == OpKind::Update) {
    key.add(label.found).add(operation.operand).add(operation.expected);
    const auto orders =
        static_cast<unsigned>(operation.order) << 8 | static_cast<unsigned>(operation.failureOrder);
    key.add(reinterpret_cast<std::uintptr_t>(operation.transition) ^ std::uint64_t{orders} << 48);
  }
  for (const PlainAccess& access : accesses) {
    // An address has 47 bits.
    const std::uint64_t size = 8 * access.range.size() + 2 * access.kind + access.writes;
    key.add(access.range.begin ^ size << 48);
    if (size >> 16 != 0) key.add(size);
  }
  const auto make = [&] {
    label.firstAccess = accesses_.append(accesses);
    label.accesses = static_cast<std::uint32_t>(accesses.size());
    return label;
  };
  return labels_.insert(key, make).first;
}

TransitionId StateGraph::intern(std::span<const LabelId> labels) {
  Fingerprint key;
  for (std::size_t index = 0; index < labels.size(); index += 2)
    key.add(pair(labels[index], index + 1 < labels.size() ? labels[index + 1] : ~LabelId{0}));
  const auto make = [&] {
    return Transition{steps_.append(labels), static_cast<std::uint32_t>(labels.size())};
  };
  return transitions_.insert(key, make).first;
}

std::vector<TransitionId> StateGraph::pathTo(StateId id) const {
  std::vector<TransitionId> path;
  for (; id != kRoot; id = states_[id].parent.target) path.push_back(states_[id].parent.transition);
  std::ranges::reverse(path);
  return path;
}

StateId StateGraph::targetOf(StateId id, TransitionId transition) const {
  const auto [first, count] = std::atomic_ref(states_[id].edges).load(std::memory_order_acquire);
  for (Edge& stored : std::span(edges_.data() + first, count)) {
    const Edge edge = std::atomic_ref(stored).load(std::memory_order_acquire);
    if (edge.transition == transition) return edge.target;
  }
  return kEnd;
}

std::vector<std::uint32_t> StateGraph::preorder() const {
  std::vector<std::uint32_t> extents(size(), 1);
  for (StateId id = size(); --id > kRoot;) extents[states_[id].parent.target] += extents[id];
  std::vector<std::uint32_t> places(size());
  extents[kRoot] = 1;
  // From here on a state's extent is the place of its next child.
  for (StateId id = kRoot + 1; id < size(); ++id) {
    std::uint32_t& next = extents[states_[id].parent.target];
    places[id] = std::exchange(next, next + extents[id]);
    extents[id] = places[id] + 1;
  }
  return places;
}

std::size_t StateGraph::bytes() const {
  return states_.bytes() + edges_.bytes() + labels_.bytes() + accesses_.bytes() + transitions_.bytes() +
         steps_.bytes();
}

std::size_t StateGraph::makeRoom() {
  states_.makeRoom(), edges_.makeRoom(), labels_.makeRoom();
  accesses_.makeRoom(), transitions_.makeRoom(), steps_.makeRoom();
  return states_.capacity();
}

}  // namespace heddle::states
