#include "reductions/states/stepper.hpp"

#include <algorithm>

namespace heddle::states {
namespace {

/// Each such amount of checkpoints puts one more event between the next ones.
constexpr std::size_t kCrowdedBytes = std::size_t{2} << 20;

}  // namespace

Site Stepper::siteOf(const ThreadView& thread) {
  if (thread.status == Status::New) return thread.pathHash | 1;
  Site& site = sitesAfter_[thread.epoch];
  if (site == 0) {
    const auto action = static_cast<std::uint64_t>(thread.pending->action);
    site = mix(action << 32 | program_.callChainOf(thread), thread.pending->address) | 1;
  }
  return site;
}

bool Stepper::run(const Decision& decision, Site eagerSite) {
  const Pending pending = execution_.expect(decision);
  // It lives on the thread's stack.
  const Operation operation = *pending.operation;
  const bool commutes = operation.adds && letsCommute_ && eagerSite != 0 && !operation.continuesStep &&
                        program_.discardsResult(program_.thread(decision.thread));
  accesses_.clear();
  execution_.run(pending, decision);
  if (execution_.size() >= sitesAfter_.size()) sitesAfter_.resize(2 * execution_.size());
  sitesAfter_[execution_.size()] = 0;
  contention_.noteEvent(execution_, operation, eagerSite, commutes);
  throwIfDiscovery();
  return commutes;
}

Label Stepper::describe(const ThreadView& thread) const {
  Label label{.operation = *thread.pending, .thread = thread.id, .order = thread.pending->order};
  const OpKind kind = label.operation.kind;
  if (label.operation.accessesMemory()) label.location = thread.location;
  if (kind == OpKind::Join) label.other = static_cast<ThreadId>(label.operation.operand);
  if (kind == OpKind::Spawn) label.other = program_.status().threads;
  if (kind != OpKind::Update) label.operation.operand = 0;
  return label;
}

LabelId Stepper::runAndLabel(const Decision& decision, Site eagerSite) {
  const ThreadView& thread = program_.thread(decision.thread);
  Label label = describe(thread);
  if (label.reads() && !label.operation.blocking && execution_.model() != Model::Sc)
    label.site = siteOf(thread);
  if (label.location != 0 && !views_.empty()) label.age = views_.ageOf(label.location, decision.source);
  label.commutes = run(decision, eagerSite);
  if (label.commutes) execution_.countUse(Pruning::CommutingUpdates);
  const EventId id = execution_.size();
  const Event& event = execution_.graph()[id];
  label.learnsNothing = label.age != 0 && views_.isCoarse();
  if (event.kind == OpKind::Update || label.learnsNothing) label.found = execution_.trail().details[id].read;
  label.eagerSite = eagerSite;
  label.variant = decision.variant;
  label.order = event.order;
  label.writes = event.writes;
  label.isSilent = !views_.empty() && views_.isSilent(id);
  label.isSpurious = event.cause == Cause::Spurious || event.cause == Cause::Stall;
  return graph_.intern(label, accesses_);
}

void Stepper::addProbes(std::vector<LabelId>& labels) {
  for (const ThreadView* thread : execution_.threads()) {
    if (!thread->live() || !thread->pending->accessesMemory()) continue;
    Label probe = describe(*thread);
    probe.isProbe = true;
    labels.push_back(graph_.intern(probe, {}));
  }
}

bool Stepper::replay(TransitionId transition) {
  for (const LabelId id : graph_.labelsOf(transition)) {
    const Label& label = graph_.labels()[id];
    if (label.isProbe || !program_.faults().empty()) break;
    if (label.thread >= program_.status().threads) return false;
    const ThreadView& thread = program_.thread(label.thread);
    if (!execution_.canRun(thread) || thread.pending->kind != label.operation.kind ||
        thread.pending->address != label.operation.address)
      return false;
    Decision decision = execution_.newest(execution_.pending(thread));
    const auto source = label.age == 0 ? decision.source : views_.sourceOf(label);
    if (!source) return false;
    decision.source = *source;
    decision.variant = label.variant;
    run(decision, label.eagerSite);
  }
  return true;
}

void Stepper::reset() {
  execution_.restart();
  path_.clear();
}

Site Stepper::goTo(StateId state) {
  const std::vector<TransitionId> wanted = graph_.pathTo(state);
  path_.erase(std::ranges::mismatch(path_, wanted, {}, &Passed::transition).in1, path_.end());
  execution_.returnTo(path_.empty() ? 0 : path_.back().size);
  for (const TransitionId transition : std::span(wanted).subspan(path_.size())) {
    checkpoint();
    if (!replay(transition))
      throw Uncheckable("the test is not deterministic: it did something else on the same schedule");
    path_.push_back({transition, execution_.size()});
  }
  return wanted.empty() ? 0 : graph_.labels()[graph_.labelsOf(wanted.back()).back()].eagerSite;
}

void Stepper::checkpoint() {
  if (execution_.eventsSinceCheckpoint() > program_.checkpointBytes() / kCrowdedBytes)
    execution_.checkpoint();
}

void Stepper::onAccess(const MemoryAccess& access) {
  accesses_.push_back({{access.address, access.address + access.size},
                       access.writes,
                       program_.excusesRaces(access) ? PlainAccess::Excused : PlainAccess::Ordinary});
}

void Stepper::onForgetReads(Range range) {
  std::erase_if(accesses_, [&](const PlainAccess& access) {
    return !access.writes && range.contains(access.range.begin);
  });
}

}  // namespace heddle::states
