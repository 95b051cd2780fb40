#include "reductions/states/state_graph.hpp"

#include <algorithm>

namespace heddle::states {
namespace {

constexpr std::uint64_t pair(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

template <typename... Small>
constexpr std::uint64_t packBytes(Small... values) {
  std::uint64_t word = 0;
  ((word = word << 6 | static_cast<std::uint64_t>(values)), ...);
  return word;
}

template <typename T>
std::size_t bytesOf(const std::vector<T>& all) {
  return all.capacity() * sizeof(T);
}

}  // namespace

LabelId StateGraph::intern(const Label& label, std::span<const PlainAccess> accesses) {
  const Operation& operation = label.operation;
  Fingerprint key;
  key.add(pair(label.location, label.thread)).add(label.eagerSite + 2 * label.site);
  key.add(packBytes(operation.kind, operation.action, label.order,
                    operation.fresh + 2 * operation.followsNotifications, operation.blocking, label.writes,
                    label.isSilent, label.commutes, label.isSpurious, label.isProbe));
  if ((label.variant | label.age | label.other) != 0)
    key.add(pair(label.variant, label.age)).add(label.other).add(label.found);
  if (operation.kind == OpKind::Update) {
    key.add(label.found).add(operation.operand).add(operation.expected);
    key.add(reinterpret_cast<std::uintptr_t>(operation.transition));
  }
  for (const PlainAccess& access : accesses) {
    // An address has 47 bits.
    const std::uint64_t size = 8 * access.range.size() + 2 * access.kind + access.writes;
    key.add(access.range.begin ^ size << 48);
    if (size >> 16 != 0) key.add(size);
  }
  const auto id = static_cast<LabelId>(labelIds_.insert(key, labels_.size()));
  if (id < labels_.size()) return id;
  labels_.push_back(label);
  accesses_.insert(accesses_.end(), accesses.begin(), accesses.end());
  accessBounds_.push_back(accesses_.size());
  return id;
}

TransitionId StateGraph::intern(std::span<const LabelId> labels) {
  Fingerprint key;
  for (std::size_t index = 0; index < labels.size(); index += 2)
    key.add(pair(labels[index], index + 1 < labels.size() ? labels[index + 1] : ~LabelId{0}));
  const auto id = static_cast<TransitionId>(transitionIds_.insert(key, transitions()));
  if (id < transitions()) return id;
  steps_.insert(steps_.end(), labels.begin(), labels.end());
  stepBounds_.push_back(steps_.size());
  return id;
}

std::pair<StateId, bool> StateGraph::insert(const Fingerprint& fingerprint, Edge parent) {
  const auto id = static_cast<StateId>(stateIds_.insert(fingerprint, size()));
  if (id < size()) return {id, false};
  states_.push_back({.parent = parent});
  return {id, true};
}

void StateGraph::allocateEdges(StateId state, std::uint32_t count) {
  states_[state].firstEdge = static_cast<std::uint32_t>(edges_.size());
  states_[state].edges = count;
  edges_.resize(edges_.size() + count);
}

std::vector<TransitionId> StateGraph::pathTo(StateId id) const {
  std::vector<TransitionId> path;
  for (; id != kRoot; id = states_[id].parent.target) path.push_back(states_[id].parent.transition);
  std::ranges::reverse(path);
  return path;
}

std::size_t StateGraph::bytes() const {
  return bytesOf(states_) + bytesOf(edges_) + bytesOf(labels_) + bytesOf(accesses_) + bytesOf(accessBounds_) +
         bytesOf(steps_) + bytesOf(stepBounds_) + stateIds_.bytes() + labelIds_.bytes() +
         transitionIds_.bytes();
}

}  // namespace heddle::states
