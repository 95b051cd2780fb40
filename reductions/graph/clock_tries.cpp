#include "reductions/graph/clock_tries.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace heddle {

void ClockTries::advance(SparseClock& clock, ThreadId thread, EventId event) {
  if (clock.owner != thread && clock.owner != 0)
    clock.root = raise(clock.root, ClockNode::kHeight, clock.owner, clock.ownerEvent);
  clock.owner = thread;
  clock.ownerEvent = event;
}

void ClockTries::join(SparseClock& into, const SparseClock& from) {
  if (into.owner != 0) into.ownerEvent = std::max(into.ownerEvent, from[into.owner]);
  into.root = merge(into.root, from.root, ClockNode::kHeight);
  if (from.owner != 0 && from.owner != into.owner)
    into.root = raise(into.root, ClockNode::kHeight, from.owner, from.ownerEvent);
}

void ClockTries::truncate(std::uint32_t size) {
  if (size == this->size()) return;
  if (nodes_.use_count() > 1) {
    frozen_.push_back(std::exchange(nodes_, std::make_shared<Nodes>()));
    base_ = size;
  }
  base_ = std::min(base_, size);
  nodes_->resize(size - base_);
  if (size == 0) frozen_.clear();
}

const ClockNode* ClockTries::raise(const ClockNode* node, unsigned height, ThreadId thread, EventId event) {
  const unsigned index = ClockNode::indexOf(thread, height);
  if (height == 0) {
    ClockNode leaf = node != nullptr ? *node : ClockNode{.events = {}};
    if (leaf.events[index] >= event) return node;
    leaf.events[index] = event;
    return &nodes_->emplace_back(leaf);
  }
  ClockNode branch = node != nullptr ? *node : ClockNode{.children = {}};
  const ClockNode* child = raise(branch.children[index], height - 1, thread, event);
  if (child == branch.children[index]) return node;
  branch.children[index] = child;
  return &nodes_->emplace_back(branch);
}

const ClockNode* ClockTries::merge(const ClockNode* ours, const ClockNode* theirs, unsigned height) {
  if (theirs == nullptr || theirs == ours) return ours;
  if (ours == nullptr) return theirs;
  ClockNode both = *ours;
  if (height == 0) {
    std::ranges::transform(ours->events, theirs->events, both.events.begin(), std::ranges::max);
  } else {
    std::ranges::transform(
        ours->children, theirs->children, both.children.begin(),
        [&](const ClockNode* one, const ClockNode* other) { return merge(one, other, height - 1); });
  }
  // Of two equal nodes the same one always wins, so that they come to be shared.
  for (const ClockNode* known : {std::min(ours, theirs, std::less()), std::max(ours, theirs, std::less())}) {
    if (height == 0 ? both.events == known->events : both.children == known->children) return known;
  }
  return &nodes_->emplace_back(both);
}

}  // namespace heddle
