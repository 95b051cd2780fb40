#include "reductions/shrinking/guided_run.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

/// A thread may skip this many of its hints to find one that fits.
constexpr std::size_t kHintsLookedAhead = 32;
constexpr std::uint32_t kSchedulesTried = 16;

/// The hints that each thread has left, as positions in the guide.
class HintQueues {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  struct Next {
    std::size_t position = kNone;  ///< The thread's priority: the lowest goes first.
    bool fits = false;
  };

  explicit HintQueues(const Guide& guide) : guide_(guide) {
    for (std::size_t position = guide.size(); position-- > 0;)
      queues_[guide[position].thread].push_back(position);
  }

  Next next(const ThreadView& thread, std::uint16_t signature) {
    const std::vector<std::size_t>& queue = queues_[thread.pathHash];
    for (std::size_t ahead = 1; ahead <= std::min(queue.size(), kHintsLookedAhead); ++ahead) {
      const std::size_t position = queue[queue.size() - ahead];
      if (guide_[position].signature == signature) return {position, true};
    }
    return {queue.empty() ? kNone : queue.back()};
  }

  void consume(const ThreadView& thread, std::size_t position) {
    std::vector<std::size_t>& queue = queues_[thread.pathHash];
    while (!queue.empty() && queue.back() <= position) queue.pop_back();
  }

 private:
  const Guide& guide_;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> queues_;  ///< The next one last.
};

}  // namespace

Guide guideOf(const Execution& execution) {
  const Trail& trail = execution.trail();
  std::unordered_map<LocationId, std::uint32_t> writes;
  Guide guide;
  for (EventId id = 1; id <= trail.graph.size(); ++id) {
    const Event& event = trail.graph[id];
    const Decision& decision = event.decision;
    const std::uint32_t age = event.kind <= OpKind::Update ? writes[event.location] - decision.source : 0;
    guide.push_back(
        {trail.details[id].thread->pathHash, decision.signature, age, decision.variant, event.cause});
    if (event.writes) ++writes[event.location];
  }
  return guide;
}

RunResult GuidedRunner::follow(const Guide& guide, EventId limit) {
  HintQueues queues(guide);
  return run(limit, [&] {
    const ThreadView* obliged = threadInMidStep();
    Choice choice{obliged};
    HintQueues::Next earliest;
    for (const ThreadView* thread : execution_.threads()) {
      if (!thread->live() || (obliged != nullptr && thread != obliged)) continue;
      const HintQueues::Next next =
          queues.next(*thread, execution_.newest(execution_.pending(*thread)).signature);
      if (next.position >= earliest.position) continue;
      const Hint hint = next.fits ? guide[next.position] : Hint{};
      // A loop that has stuttered goes round again only where it did so before.
      const bool repeats =
          next.fits && execution_.stopping(*thread) != nullptr && execution_.size() == next.position;
      if (thread == obliged || isReady(*thread, hint.cause) || (repeats && execution_.canRun(*thread)))
        earliest = next, choice = {thread, hint};
    }
    if (earliest.fits) queues.consume(*choice.thread, earliest.position);
    return choice;
  });
}

RunResult GuidedRunner::sample(std::uint64_t seed, EventId limit) {
  // Odd seeds give the threads fixed priorities, the newest first to begin with. Even ones switch at random.
  const std::uint64_t turnLength = std::uint64_t{1} << (seed % 8);
  const auto priority = [&](const ThreadView* thread) {
    return seed == 1 ? thread->id : mix(thread->pathHash, seed);
  };
  std::vector<const ThreadView*> ready;
  return run(limit, [&, random = seed]() mutable {
    if (const ThreadView* obliged = threadInMidStep()) return Choice{obliged};
    ready.clear();
    std::ranges::copy_if(execution_.threads(), std::back_inserter(ready),
                         [&](const ThreadView* thread) { return isReady(*thread, Cause::Ordinary); });
    if (ready.empty()) return Choice{};
    if (seed % 2 != 0) return Choice{std::ranges::max(ready, {}, priority)};
    random = mix(random, seed);
    const ThreadView& current = execution_.current();
    if (random % turnLength != 0 && isReady(current, Cause::Ordinary)) return Choice{&current};
    return Choice{ready[random / turnLength % ready.size()]};
  });
}

std::uint32_t GuidedRunner::countSchedulesIfAllFail(EventId limit, const std::function<bool()>& isLate) {
  if (follow({}, limit) != RunResult::Fails) return 0;
  std::uint32_t tried = 1;
  for (; tried < kSchedulesTried && !isLate(); ++tried) {
    if (sample(tried, limit) != RunResult::Fails) return 0;
  }
  return tried > 1 ? tried : 0;
}

RunResult GuidedRunner::run(EventId limit, const std::function<Choice()>& choose) try {
  execution_.checkRulesAtEachStep(true);
  for (;; ++eventsRun_) {
    if (const RunResult result = judgeFaults(); result != RunResult::Open) return result;
    if (execution_.status().exited) return RunResult::Passes;
    if (execution_.size() >= limit) return RunResult::Open;
    Choice choice = choose();
    if (choice.thread == nullptr) choice.thread = pickByDefault(execution_, timeMayPass_);
    if (choice.thread == nullptr) return judgeEnding();
    if (beforeEvent) beforeEvent(*choice.thread);
    execution_.run(decide(choice));
  }
} catch (const Uncheckable&) {
  execution_.view().refusal.reset();
  return RunResult::Spoilt;
}

bool GuidedRunner::isReady(const ThreadView& thread, Cause wanted) const {
  return hasWork(execution_, thread) && (wanted == Cause::TimeOut || !wouldTimeOut(execution_, thread));
}

const ThreadView* GuidedRunner::threadInMidStep() const {
  return execution_.midStep() && execution_.canRun(execution_.current()) ? &execution_.current() : nullptr;
}

Decision GuidedRunner::decide(const Choice& choice) {
  const Hint& hint = choice.hint;
  const Decision newest = execution_.newest(execution_.pending(*choice.thread));
  if (hint.age == 0 && hint.variant == 0) return newest;
  const auto distance = [&](const Decision& decision, Cause cause) {
    const std::uint32_t age = newest.source - decision.source;
    return std::tuple(age > hint.age, cause != hint.cause, hint.age - age, decision.variant != hint.variant);
  };
  std::optional<Move> nearest;
  forEachMoveOf(execution_, *choice.thread, [&](const Move& move) {
    if (!nearest || distance(move.decision, move.cause) < distance(nearest->decision, nearest->cause))
      nearest = move;
  });
  return nearest ? nearest->decision : newest;
}

bool GuidedRunner::isTarget(const Fault& fault) {
  if (fault.kind != target_.kind ||
      !sameViolation(target_, Finding{fault.kind, execution_.names().lineOf(fault)}))
    return false;
  fault_ = fault;
  return true;
}

RunResult GuidedRunner::judgeFaults() {
  while (const Fault* fault = execution_.takeFault()) {
    if (isTarget(*fault)) return RunResult::Fails;
    // One exit finds all of its leaks.
    if (fault->kind == ViolationKind::Leak && fault != &execution_.view().faults.back()) continue;
    if (!execution_.settings().keepGoing || !fault->byRule) return RunResult::Spoilt;
  }
  const RunStatus& status = execution_.status();
  return status.dropped || status.futile ? RunResult::Spoilt : RunResult::Open;
}

bool GuidedRunner::isAtStandstill() const {
  if (target_.kind != ViolationKind::Deadlock && target_.kind != ViolationKind::Livelock) return false;
  return std::ranges::none_of(execution_.threads(), [&](const ThreadView* thread) {
    return execution_.canRun(*thread) && execution_.stutters().stopping(*thread) == nullptr;
  });
}

RunResult GuidedRunner::judgeEnding() {
  const Ending ending = execution_.ending();
  if (ending == Ending::Deadlock || ending == Ending::Livelock)
    return isTarget(execution_.standstill()) ? RunResult::Fails : RunResult::Spoilt;
  return ending == Ending::Complete ? RunResult::Passes : RunResult::Open;
}

}  // namespace heddle
