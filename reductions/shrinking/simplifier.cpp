// The edits are after Jalbert and Sen's trace simplification (FSE 2010): move a turn up or down to another
// of its thread, or drop a thread's last. As in delta debugging, they are tried on many turns at once first.
#include "reductions/shrinking/simplifier.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>

#include "reductions/graph/linearise.hpp"

namespace heddle {
namespace {

/// The fewest turns of which two can be one thread's.
constexpr std::size_t kNarrowestWindow = 3;
/// Windows up to this many turns are tried in each width and at each turn.
constexpr std::size_t kFineWindow = 6;

/// Gives each thread one turn, where its first or its last hint was. False if that changes nothing.
bool gatherByThread(std::span<Hint> hints, bool atLast) {
  std::unordered_map<std::uint64_t, std::size_t> places;
  for (std::size_t index = 0; index < hints.size(); ++index) {
    if (atLast || !places.contains(hints[index].thread)) places[hints[index].thread] = index;
  }
  const auto placeOf = [&](const Hint& hint) { return places[hint.thread]; };
  if (std::ranges::is_sorted(hints, {}, placeOf)) return false;
  std::ranges::stable_sort(hints, {}, placeOf);
  return true;
}

bool hasOddity(const Hint& hint, std::size_t oddity) {
  return oddity == kStaleOddity ? hint.age != 0 : static_cast<std::size_t>(hint.cause) == oddity;
}

}  // namespace

bool Simplifier::fails(const Plan& plan, bool strict) {
  execution_.restart();
  for (;;) {
    const RunResult result = runner_.judgeFaults();
    if (result == RunResult::Fails) return true;
    if (result == RunResult::Spoilt && strict) return false;
    if (execution_.size() == plan.size()) break;
    execution_.run(plan[execution_.size()]);
  }
  return runner_.isAtStandstill() && runner_.judgeEnding() == RunResult::Fails;
}

std::vector<EventId> Simplifier::neededEvents() const {
  const Fault& fault = runner_.fault();
  std::vector<EventId> needed;
  if (!fault.byRule && fault.kind != ViolationKind::Deadlock && fault.kind != ViolationKind::Livelock &&
      fault.kind != ViolationKind::Leak) {
    for (const Remark& remark : fault.remarks) needed.push_back(remark.event);
    needed.push_back(fault.event);
  } else if (execution_.size() != 0 && execution_.graph()[execution_.size()].kind == OpKind::Exit) {
    for (const ThreadView* thread : execution_.threads()) needed.push_back(thread->epoch);
    needed.push_back(execution_.size());
  }
  return needed;
}

bool Simplifier::offerReordered(const Plan& plan) {
  execution_.checkRulesAtEachStep(false);
  const std::vector<EventId> needed = fails(plan, false) ? neededEvents() : std::vector<EventId>{};
  // The rest completes other threads' steps.
  while (!needed.empty() && execution_.size() < plan.size()) execution_.run(plan[execution_.size()]);
  const Plan reordered = linearise(execution_.trail(), needed);
  execution_.checkRulesAtEachStep(true);
  if (!fails(reordered, true) && !fails(plan, false) && !fails(reordered, false)) return false;
  best_.offer(execution_.trail());
  return true;
}

void Simplifier::simplify(const std::function<bool()>& isLate) {
  isLate_ = isLate;
  if (isLate_()) return;
  adoptBest();
  for (bool improved = true; improved && !isLate_();) {
    improved = dropOddities();
    for (std::size_t width = bounds_.size() - 1; width >= kNarrowestWindow;) {
      improved |= mergeTurns(width);
      width = width > kFineWindow ? std::max(width / 2, kFineWindow) : width - 1;
    }
    improved |= dropLastTurns();
  }
}

void Simplifier::adoptBest() {
  fails(best_.plan, false);
  guide_ = guideOf(execution_);
  bounds_.clear();
  for (std::size_t index = 0; index < guide_.size(); ++index) {
    if (index == 0 || guide_[index].thread != guide_[index - 1].thread) bounds_.push_back(index);
  }
  bounds_.push_back(guide_.size());
}

bool Simplifier::tryGuide(const Guide& guide) {
  if (isLate_() || runner_.follow(guide, experimentLimit(execution_, guide_.size())) != RunResult::Fails)
    return false;
  const Plan plan = execution_.trail().plan();
  const auto before = std::pair(best_.cost.rank(), best_.plan.size());
  best_.offer(execution_.trail());
  offerReordered(plan);
  if (std::pair(best_.cost.rank(), best_.plan.size()) == before) return false;
  adoptBest();
  return true;
}

bool Simplifier::dropOddities() {
  bool improved = false;
  for (std::size_t oddity = 0; oddity < kOddityNames.size(); ++oddity) {
    for (std::size_t batch = best_.cost.oddities[oddity]; batch != 0; batch /= 2) {
      for (std::size_t first = 0; first < best_.cost.oddities[oddity] && !isLate_();) {
        Guide edited = guide_;
        std::size_t number = 0;
        for (Hint& hint : edited) {
          if (hasOddity(hint, oddity) && number++ - first < batch) hint = hint.ordinary();
        }
        tryGuide(edited) ? void(improved = true) : void(first += batch);
      }
    }
  }
  return improved;
}

bool Simplifier::mergeTurns(std::size_t width) {
  bool improved = false;
  const std::size_t stride = width > kFineWindow ? width / 2 : 1;
  for (std::size_t turn = 0; turn + kNarrowestWindow < bounds_.size() && !isLate_(); turn += stride) {
    for (const bool atLast : {false, true}) {
      const std::size_t end = bounds_[std::min(turn + width, bounds_.size() - 1)];
      Guide edited = guide_;
      if (!gatherByThread(std::span(edited).subspan(bounds_[turn], end - bounds_[turn]), atLast) ||
          !tryGuide(edited))
        continue;
      improved = true;
      break;
    }
  }
  return improved;
}

// What is dropped runs last, if the violation needs it at all.
bool Simplifier::dropLastTurns() {
  bool improved = false;
  std::set<std::uint64_t> needed;
  for (std::size_t turn = bounds_.size() - 1; turn-- > 0 && !isLate_();) {
    const std::uint64_t thread = guide_[bounds_[turn]].thread;
    if (needed.contains(thread)) continue;
    Guide edited(guide_.begin(), guide_.begin() + static_cast<std::ptrdiff_t>(bounds_[turn]));
    std::ranges::remove_copy(std::span(guide_).subspan(bounds_[turn]), std::back_inserter(edited), thread,
                             &Hint::thread);
    if (tryGuide(edited)) {
      improved = true;
      turn = std::min(turn, bounds_.size() - 1);
    } else {
      needed.insert(thread);
    }
  }
  return improved;
}

}  // namespace heddle
