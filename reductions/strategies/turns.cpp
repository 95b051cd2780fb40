#include "reductions/strategies/turns.hpp"

namespace heddle {
namespace {

/// No rewrite spans more events, so that a long run costs time in proportion to its length.
constexpr EventId kLongestRewrite = 512;

constexpr std::uint32_t objectAt(LocationId location) { return 3 * location; }
constexpr std::uint32_t startOfThread(Value thread) { return static_cast<std::uint32_t>(3 * thread + 1); }
constexpr std::uint32_t endOfThread(Value thread) { return static_cast<std::uint32_t>(3 * thread + 2); }

bool isIdleOperation(const Operation& operation) {
  return !operation.accessesMemory() && operation.kind != OpKind::Spawn && operation.kind != OpKind::End;
}

}  // namespace

// Whether a spinner may go on depends on the writes to what its iteration touched, and on whether those
// belong to an iteration that has stopped another spinner.
void Turns::touch(const Iteration& iteration, bool reads, bool writes) {
  execution_.stutters().forEachEvent(iteration, [&](EventId id) {
    const Event& event = execution_.graph()[id];
    if ((reads && (event.reads || event.writes)) || (writes && event.writes))
      touches_.push_back({objectAt(event.location), writes && event.writes});
  });
}

void Turns::beforeEvent(const ThreadView& thread, bool isLastResort) {
  const EventId id = execution_.size() + 1;
  marks_.resize(id);
  const Mark last = marks_.back();
  touches_.resize(last.end);
  const bool goesOn = id > 1 && &thread == &execution_.current() && !isLastResort;
  const Operation& operation = *thread.pending;
  marks_.push_back({.turn = goesOn ? last.turn : id,
                    .isLastResort = isLastResort,
                    .isIdle = !isLastResort && (!goesOn || last.isIdle) && isIdleOperation(operation),
                    .isFirstStep = !goesOn || (last.isFirstStep && last.cost == SwitchCost::Impossible)});
  if (const Iteration* iteration = execution_.stopping(thread)) touch(*iteration, true, true);
  marks_.back().isIdle &= touches_.size() == last.end;
  switch (operation.kind) {
    case OpKind::Spawn: touches_.push_back({startOfThread(execution_.graph().threads()), true}); break;
    case OpKind::Start: touches_.push_back({startOfThread(thread.id), false}); break;
    case OpKind::End: touches_.push_back({endOfThread(thread.id), true}); break;
    case OpKind::Join: touches_.push_back({endOfThread(operation.operand), false}); break;
    default: break;
  }
}

void Turns::afterEvent(SwitchCost cost) {
  const ThreadView& thread = execution_.current();
  const Event& event = execution_.graph()[execution_.size()];
  Mark& mark = marks_.back();
  const std::size_t before = touches_.size();
  if (event.reads || event.writes) touches_.push_back({objectAt(event.location), event.writes});
  if (const Iteration* iteration = execution_.stutters().justEnded(thread)) touch(*iteration, false, true);
  mark.isIdle &= touches_.size() == before;
  mark.waits = static_cast<std::uint32_t>(touches_.size());
  if (cost == SwitchCost::Free && thread.status == Status::Ready) {
    const Operation& next = *thread.pending;
    if (next.kind == OpKind::Update || next.blocking) touches_.push_back({objectAt(thread.location), false});
    if (next.kind == OpKind::Join) touches_.push_back({endOfThread(next.operand), false});
    if (const Iteration* iteration = execution_.stopping(thread)) touch(*iteration, true, false);
  }
  mark.end = static_cast<std::uint32_t>(touches_.size());
  mark.cost = cost;
}

// Once a lock cycle has been seen, where a loop is cut depends on the order of independent events.
bool Turns::applies(Pruning pruning) const {
  return execution_.size() != 0 && (pruning != Pruning::IdleTurns || postponesIdleTurns) &&
         execution_.uses(pruning) && !execution_.stutters().sawLockCycle();
}

bool Turns::counted(Pruning pruning) const {
  execution_.countUse(pruning);
  return true;
}

// Of these events of one turn. False if they may not move.
bool Turns::takeFootprint(EventId first, EventId last, bool withWaits) {
  if (marks_[first].isLastResort) return false;
  ++footprint_;
  for (EventId id = first; id <= last; ++id) {
    const std::uint32_t end = withWaits && id == last ? marks_[id].end : marks_[id].waits;
    for (std::uint32_t index = marks_[id - 1].end; index < end; ++index) {
      const Touch& each = touches_[index];
      if (each.object >= stamps_.size()) stamps_.resize(each.object + 1);
      stamps_[each.object].touched = footprint_;
      if (each.writes) stamps_[each.object].written = footprint_;
    }
  }
  return true;
}

// Whether these whole turns are independent of the footprint.
bool Turns::isIndependent(EventId first, EventId last) const {
  for (EventId id = first; id <= last; ++id) {
    if (marks_[id].isLastResort) return false;
    const bool endsTurn = id == last || marks_[id + 1].turn != marks_[id].turn;
    const std::uint32_t end = endsTurn ? marks_[id].end : marks_[id].waits;
    for (std::uint32_t index = marks_[id - 1].end; index < end; ++index) {
      const Touch& each = touches_[index];
      if (each.object >= stamps_.size()) continue;
      const Stamps& stamps = stamps_[each.object];
      if ((each.writes ? stamps.touched : stamps.written) == footprint_) return false;
    }
  }
  return true;
}

bool Turns::isNeedless() {
  const EventId last = execution_.size();
  const Mark& mark = marks_[last];
  if (!mark.isIdle && marks_[mark.turn - 1].isIdle && !marks_[mark.turn].isLastResort &&
      applies(Pruning::IdleTurns)) {
    return counted(Pruning::IdleTurns);
  }
  if (!mark.isFirstStep || mark.cost == SwitchCost::Impossible) return false;
  const Event& first = execution_.graph()[mark.turn];
  return first.kind != OpKind::Start && marks_[first.previous].cost == SwitchCost::Preemption &&
         last - first.previous <= kLongestRewrite && applies(Pruning::EquivalentTurns) &&
         takeFootprint(mark.turn, last, execution_.midStep()) &&
         isIndependent(first.previous + 1, mark.turn - 1) && counted(Pruning::EquivalentTurns);
}

// Idle turns belong at the end, so one passes a turn that is not idle only to join its thread's previous one.
bool Turns::endsNeedlessly() {
  const EventId last = execution_.size();
  const Mark& mark = marks_[last];
  if (!applies(Pruning::EquivalentTurns) || mark.turn == 1 || last - mark.turn >= kLongestRewrite ||
      !takeFootprint(mark.turn, last, true)) {
    return false;
  }
  const ThreadId thread = execution_.current().id;
  bool mayLead = true;
  for (EventId end = mark.turn - 1; end != 0; end = marks_[end].turn - 1) {
    const ThreadId other = execution_.graph()[end].thread();
    if (other == thread) return counted(Pruning::EquivalentTurns);
    if (last - marks_[end].turn > kLongestRewrite || !isIndependent(marks_[end].turn, end)) break;
    mayLead &= !postponesIdleTurns || !mark.isIdle || marks_[end].isIdle;
    if (mayLead && other > thread) return counted(Pruning::EquivalentTurns);
  }
  return false;
}

bool Turns::resumesNeedlessly(const ThreadView& thread) {
  if (thread.status != Status::Ready || thread.pending->isExpiry() || !applies(Pruning::EquivalentTurns))
    return false;
  const EventId last = execution_.graph().last(thread.id);
  const EventId first = marks_[last].turn;
  return marks_[last].cost == SwitchCost::Preemption && execution_.size() - first <= kLongestRewrite &&
         takeFootprint(first, last, false) && isIndependent(last + 1, execution_.size()) &&
         counted(Pruning::EquivalentTurns);
}

// No idle turn can keep that thread from running.
bool Turns::idlesBeside(const ThreadView& runnable) const {
  return marks_[execution_.size()].isIdle && !isIdleOperation(*runnable.pending) &&
         applies(Pruning::IdleTurns) && counted(Pruning::IdleTurns);
}

}  // namespace heddle
