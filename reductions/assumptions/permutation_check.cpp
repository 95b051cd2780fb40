#include "reductions/assumptions/permutation_check.hpp"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::size_t kMaxCheckedParts = 500'000;

bool isAmong(const SymmetryClass& members, const ThreadView* thread) {
  return std::ranges::find(members, thread) != members.end();
}

}  // namespace

bool PermutationCheck::holds() {
  if (checkedParts_.size() > kMaxCheckedParts) checkedParts_.clear();
  for (const SymmetryClass& members : execution_.symmetry().detectedClasses()) {
    const std::vector<std::uint64_t> parts = execution_.symmetry().partsOf(members);
    const auto isNew = [&](std::uint64_t part) {
      return checkedParts_.insert(mix(members.front()->pathHash + members.size(), part)).second;
    };
    if (std::ranges::count_if(parts, isNew) != 0 && !rotates(members, parts))
      return checkedParts_.clear(), false;
  }
  return true;
}

bool PermutationCheck::rotates(const SymmetryClass& members, const std::vector<std::uint64_t>& parts) {
  const Plan plan = execution_.trail().plan();
  const std::vector<Cue> cues = cuesFor(members);
  std::vector<std::uint64_t> expected = parts;
  bool alike = true;
  execution_.useSymmetry(SymmetryUse::Surveyed);
  for (std::size_t shift = 1; alike && shift < members.size(); ++shift) {
    std::rotate(expected.rbegin(), expected.rbegin() + 1, expected.rend());
    try {
      play(cues, members, shift);
      alike = execution_.view().faults.empty() && execution_.symmetry().partsOf(members) == expected;
    } catch (const Uncheckable&) {
      execution_.view().refusal.reset();
      alike = false;
    }
  }
  execution_.useSymmetry(SymmetryUse::Used);
  execution_.restart();
  for (const Decision& decision : plan) execution_.run(decision);
  return alike;
}

// Any member may have the first part or the last, so all are spawned at once and none is joined.
std::vector<PermutationCheck::Cue> PermutationCheck::cuesFor(const SymmetryClass& members) const {
  const Trail& trail = execution_.trail();
  const Graph& graph = trail.graph;
  const auto childOf = [&](EventId id) {
    return graph[id].kind == OpKind::Spawn ? &execution_.thread(graph[id].threads - 1) : nullptr;
  };
  std::vector<Cue> cues;
  const EventId last = std::ranges::max(members, {}, &ThreadView::epoch)->epoch;
  for (EventId id = 1; id <= last; ++id) {
    const Event& event = graph[id];
    const EventDetail& detail = trail.details[id];
    if (childOf(id) == members.front())
      cues.insert(cues.end(), members.size(), {detail.thread, event.decision});
    if (isAmong(members, childOf(id))) continue;
    if (event.kind == OpKind::Join && isAmong(members, trail.details[event.source].thread)) continue;
    const bool wakesOne =
        detail.action == Action::Notify && execution_.program().waitersIn(detail.read).size() > 1;
    cues.push_back(
        {detail.thread, event.decision,
         wakesOne ? execution_.program().waitersIn(detail.read)[event.decision.variant] : nullptr});
  }
  return cues;
}

void PermutationCheck::play(const std::vector<Cue>& cues, const SymmetryClass& members, std::size_t shift) {
  const auto standIn = [&](const ThreadView* thread) {
    const auto found = std::ranges::find(members, thread);
    return found == members.end() ? thread : members[(found - members.begin() + shift) % members.size()];
  };
  execution_.restart();
  for (const Cue& cue : cues) {
    const ThreadView& thread = *standIn(cue.thread);
    Decision decision = cue.decision;
    decision.thread = thread.id;
    // A signature holds part of an address, which may lie on a member's stack.
    if (thread.live()) decision.signature = execution_.newest(execution_.pending(thread)).signature;
    const Pending pending = execution_.expect(decision);
    if (cue.woken != nullptr && pending.operation->operand == 0) {
      const auto waiters =
          execution_.program().waitersIn(valueAt(execution_.graph(), pending, decision.source));
      const auto woken = std::ranges::find(waiters, standIn(cue.woken));
      if (woken == waiters.end()) throw Uncheckable("another thread waits");
      decision.variant = static_cast<std::uint32_t>(woken - waiters.begin());
    }
    execution_.run(pending, decision);
  }
}

}  // namespace heddle
