#include "reductions/assumptions/permutation_check.hpp"

#include <algorithm>

#include "explorer/worker/started_test.hpp"
#include "runtime/objects/wait_queues.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxCheckedParts = 500'000;

bool isAmong(const Twins& twins, const Thread* thread) {
  return std::ranges::find(twins, thread) != twins.end();
}

}  // namespace

bool PermutationCheck::holds() {
  if (checkedParts_.size() > kMaxCheckedParts) checkedParts_.clear();
  for (const Twins& twins : execution_.symmetry().detectedClasses()) {
    const std::vector<std::uint64_t> parts = execution_.symmetry().partsOf(twins);
    const auto isNew = [&](std::uint64_t part) {
      return checkedParts_.insert(mix(twins.front()->pathHash + twins.size(), part)).second;
    };
    if (std::ranges::count_if(parts, isNew) != 0 && !rotates(twins, parts))
      return checkedParts_.clear(), false;
  }
  return true;
}

bool PermutationCheck::rotates(const Twins& twins, const std::vector<std::uint64_t>& parts) {
  const Plan plan = execution_.trail().plan();
  const std::vector<Cue> cues = cuesFor(twins);
  std::vector<std::uint64_t> expected = parts;
  bool alike = true;
  execution_.useSymmetry(SymmetryUse::Surveyed);
  for (std::size_t shift = 1; alike && shift < twins.size(); ++shift) {
    std::rotate(expected.rbegin(), expected.rbegin() + 1, expected.rend());
    try {
      play(cues, twins, shift);
      alike = machine.faults.empty() && execution_.symmetry().partsOf(twins) == expected;
    } catch (const Uncheckable&) {
      machine.refusal.reset();
      alike = false;
    }
  }
  execution_.useSymmetry(SymmetryUse::Used);
  execution_.restart();
  for (const Decision& decision : plan) execution_.run(decision);
  return alike;
}

// Any twin may have the first part or the last, so all are spawned at once and none is joined.
std::vector<PermutationCheck::Cue> PermutationCheck::cuesFor(const Twins& twins) const {
  const Trail& trail = execution_.trail();
  const Graph& graph = trail.graph;
  const auto childOf = [&](EventId id) {
    return graph[id].kind == OpKind::Spawn ? machine.threads[graph[id].threads - 1] : nullptr;
  };
  std::vector<Cue> cues;
  const EventId last = std::ranges::max(twins, {}, &Thread::epoch)->epoch;
  for (EventId id = 1; id <= last; ++id) {
    const Event& event = graph[id];
    const EventDetail& detail = trail.details[id];
    if (childOf(id) == twins.front()) cues.insert(cues.end(), twins.size(), {detail.thread, event.decision});
    if (isAmong(twins, childOf(id))) continue;
    if (event.kind == OpKind::Join && isAmong(twins, trail.details[event.source].thread)) continue;
    const bool wakesOne = detail.action == Action::Notify && waitersIn(detail.read).size() > 1;
    cues.push_back(
        {detail.thread, event.decision, wakesOne ? waitersIn(detail.read)[event.decision.variant] : nullptr});
  }
  return cues;
}

void PermutationCheck::play(const std::vector<Cue>& cues, const Twins& twins, std::size_t shift) {
  const auto standIn = [&](const Thread* thread) {
    const auto found = std::ranges::find(twins, thread);
    return found == twins.end() ? thread : twins[(found - twins.begin() + shift) % twins.size()];
  };
  execution_.restart();
  for (const Cue& cue : cues) {
    const Thread& thread = *standIn(cue.thread);
    Decision decision = cue.decision;
    decision.thread = thread.id;
    // A signature holds part of an address, which may lie on a twin's stack.
    if (thread.live()) decision.signature = execution_.newest(execution_.pending(thread)).signature;
    const Pending pending = execution_.expect(decision);
    if (cue.woken != nullptr && pending.operation->operand == 0) {
      const auto waiters = waitersIn(valueAt(execution_.graph(), pending, decision.source));
      const auto woken = std::ranges::find(waiters, standIn(cue.woken));
      if (woken == waiters.end()) throw Uncheckable("another thread waits");
      decision.variant = static_cast<std::uint32_t>(woken - waiters.begin());
    }
    execution_.run(pending, decision);
  }
}

}  // namespace heddle
