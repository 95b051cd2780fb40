#include "reductions/states/analysis/flow.hpp"

#include <algorithm>

namespace heddle::states {

Flow::Flow(const StateGraph& graph, Relation relation, LocationId queue)
    : relation_(relation), queue_(queue) {
  survey(graph);
  carriers_ = threads_ * (hasFences_ ? 3 : 1);
  for (Use& use : uses_) {
    if (!carries(use)) continue;
    use.carrier = carriers_;
    carriers_ += ordersEveryConflict(use) ? 2 : use.oldestAge + 1;
  }
  for (const Label& label : graph.labels()) {
    if (!label.isProbe) addLearnt(label);
    bounds_.push_back(static_cast<std::uint32_t>(transfers_.size()));
    if (!label.isProbe) addPassedOn(label);
    bounds_.push_back(static_cast<std::uint32_t>(transfers_.size()));
  }
}

Order Flow::orderOf(const Label& label) const {
  if (label.location != queue_ || queue_ == 0) return label.order;
  const Action action = label.operation.action;
  if (action == Action::Notify) return Order::Release;
  return action == Action::Internal && label.operation.blocking && label.operation.operand == 0
             ? Order::Acquire
             : label.order;
}

void Flow::survey(const StateGraph& graph) {
  for (const Label& label : graph.labels()) {
    threads_ = std::max({threads_, label.thread + 1, label.other + 1});
    hasFences_ |= label.operation.kind == OpKind::Fence && relation_ == Relation::HappensBefore;
    if (label.location >= uses_.size()) uses_.resize(label.location + 1);
    if (!label.operation.accessesMemory()) continue;
    Use& use = uses_[label.location];
    use.shared |= std::exchange(use.user, label.thread) != label.thread && (use.seqCst || use.weaker);
    use.acquired |= label.reads() && acquires(orderOf(label));
    use.released |= label.writes && releases(orderOf(label));
    (orderOf(label) == Order::SeqCst ? use.seqCst : use.weaker) = true;
    use.oldestAge = std::max(use.oldestAge, label.age);
  }
}

// Then the location has two carriers: its last write, and all of its accesses so far.
bool Flow::ordersEveryConflict(const Use& use) const {
  return relation_ == Relation::Sequential || (relation_ == Relation::SeqCst && !use.weaker);
}

// psc takes happens-before only between accesses to other locations than those that synchronise. So one that
// has seq_cst accesses and weaker ones passes nothing on.
bool Flow::carries(const Use& use) const {
  if (!use.shared) return false;
  if (relation_ == Relation::Porf || hasFences_ || ordersEveryConflict(use)) return true;
  return use.acquired && use.released && !(relation_ == Relation::SeqCst && use.seqCst);
}

void Flow::addLearnt(const Label& label) {
  const ThreadId self = label.thread;
  const OpKind kind = label.operation.kind;
  if (kind == OpKind::Join) add(Transfer::Join, self, label.other);
  if (kind == OpKind::Fence && hasFences_ && acquires(orderOf(label)))
    add(Transfer::Join, self, acquirable(self));
  const Use& use = uses_[label.location];
  if (!label.operation.accessesMemory() || use.carrier == 0) return;
  // In another order, which was not run, it would learn less.
  if (label.commutes && relation_ != Relation::Sequential) return;
  if (ordersEveryConflict(use)) return add(Transfer::Join, self, use.carrier + (label.writes ? 1 : 0));
  if (!label.reads() || label.learnsNothing) return;
  if (relation_ == Relation::Porf || acquires(orderOf(label))) {
    add(Transfer::Join, self, use.carrier + label.age);
  } else if (hasFences_) {
    add(Transfer::Join, acquirable(self), use.carrier + label.age);
  }
}

void Flow::addPassedOn(const Label& label) {
  const ThreadId self = label.thread;
  const OpKind kind = label.operation.kind;
  if (kind == OpKind::Spawn) add(Transfer::Copy, label.other, self);
  if (kind == OpKind::Fence && hasFences_ && releases(orderOf(label)))
    add(Transfer::Copy, released(self), self);
  const Use& use = uses_[label.location];
  if (!label.operation.accessesMemory() || use.carrier == 0) return;
  if (ordersEveryConflict(use)) {
    if (label.writes) add(Transfer::Copy, use.carrier, self);
    return add(Transfer::Join, use.carrier + 1, self);
  }
  if (!label.writes || label.isSilent) return;
  // The new message takes its source's place, and an update carries on its release sequence.
  const std::uint32_t message = use.carrier + label.age;
  for (std::uint32_t older = use.carrier + use.oldestAge; older > message; --older)
    add(Transfer::Copy, older, older - 1);
  const Transfer::Kind how = label.reads() ? Transfer::Join : Transfer::Copy;
  if (relation_ == Relation::Porf || releases(orderOf(label))) {
    add(how, message, self);
  } else if (hasFences_) {
    add(how, message, released(self));
  } else if (!label.reads()) {
    add(Transfer::Clear, message);
  }
}

}  // namespace heddle::states
