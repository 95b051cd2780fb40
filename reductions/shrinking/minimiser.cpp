#include "reductions/shrinking/minimiser.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "reductions/shrinking/bounded_search.hpp"
#include "reductions/shrinking/simplifier.hpp"

namespace heddle {
namespace {

/// Enough to settle a question about a small test, and too few to be noticed in a large one.
constexpr std::uint64_t kFewEvents = 100'000;
/// A proof is given up once it would, by a low estimate, take this many times the time allowed.
constexpr double kHopelessFactor = 3;

class Minimiser {
 public:
  Minimiser(Execution& execution, const Finding& target, double seconds, const ReducedSearch& reducedSearch)
      : execution_(execution), target_(target), seconds_(seconds), reducedSearch_(reducedSearch) {}

  Minimised run() {
    if (!simplifier_.offerReordered(target_.plan)) {
      throw Uncheckable(
          "the test is not deterministic: a violation did not happen again on the same schedule");
    }
    if (!isLate_()) tryOtherSchedules();
    simplifier_.simplify(isLate_);
    for (std::size_t oddity = 0; oddity < kOddityNames.size(); ++oddity) doWithout(oddity);
    result_.minimal = minimiseTurns();
    if (result_.minimal) qualifyProof();
    minimiseOddities();
    result_.plan = best_.plan;
    return result_;
  }

 private:
  using Answer = BoundedSearch::Answer;

  [[nodiscard]] std::uint64_t eventsRun() const { return runner_.eventsRun() + search_.eventsRun(); }

  [[nodiscard]] std::function<bool()> lateAfter(std::uint64_t events) const {
    return [this, end = eventsRun() + events] { return eventsRun() > end || isLate_(); };
  }

  Answer improveWithin(const ScheduleCost& bound, const std::function<bool()>& isLate) {
    const Answer answer = search_.search(bound, isLate);
    if (answer == Answer::Found) best_.offer(execution_.trail());
    return answer;
  }

  // A failure that needs no particular schedule is worth no more work than a small test takes.
  void tryOtherSchedules() {
    const EventId limit = experimentLimit(execution_, best_.plan.size());
    if (runner_.follow({}, limit) != RunResult::Fails) return;
    best_.offer(execution_.trail());
    if (runner_.countSchedulesIfAllFail(limit, lateAfter(std::max<std::uint64_t>(kFewEvents, limit))) != 0)
      lastEvent_ = eventsRun() + kFewEvents;
  }

  void doWithout(std::size_t oddity) {
    ScheduleCost bound = allowed_;
    bound.oddities[oddity] = 0;
    if (best_.cost.oddities[oddity] != 0) {
      const bool hasReduction = oddity <= kSpuriousOddity;
      Answer answer = improveWithin(bound, lateAfter(hasReduction ? kFewEvents / 4 : 4 * kFewEvents));
      if (answer == Answer::Unknown && hasReduction && !isLate_()) answer = searchReduced(bound);
      if (answer == Answer::Found) simplifier_.simplify(isLate_);
      if (answer == Answer::None && oddity == kStaleOddity) result_.needsWeakMemory = true;
    }
    if (best_.cost.oddities[oddity] == 0) allowed_ = bound;
  }

  Answer searchReduced(const ScheduleCost& bound) {
    const Deadline share(std::min(seconds_ / 2, seconds_ - secondsSpent()));
    const ReducedAnswer answer =
        reducedSearch_(bound.oddities[kStaleOddity] != 0, bound.oddities[kSpuriousOddity] != 0, share);
    if (answer.plan) return simplifier_.offerReordered(*answer.plan) ? Answer::Found : Answer::Unknown;
    return answer.isComplete ? Answer::None : Answer::Unknown;
  }

  // By iterative deepening. Each level costs more than the one before, by a factor that shrinks.
  bool minimiseTurns() {
    ScheduleCost bound = allowed_;
    double previous = 1;
    for (bound.turns = 1; bound.turns < best_.cost.turns; ++bound.turns) {
      const std::uint64_t before = eventsRun();
      const double started = secondsSpent();
      const Answer answer = improveWithin(bound, isLate_);
      if (answer != Answer::None) return answer == Answer::Found;
      excluded_ = search_.excluded();
      const auto events = static_cast<double>(eventsRun() - before);
      const double growth = std::sqrt(std::max(1.0, events / std::exchange(previous, events)));
      const double lastLevel =
          (secondsSpent() - started) * std::pow(growth, best_.cost.turns - 1 - bound.turns);
      if (10 * events > kFewEvents && lastLevel > kHopelessFactor * seconds_) return false;
    }
    return true;
  }

  void qualifyProof() {
    ScheduleCost shorter = ScheduleCost::unbounded();
    shorter.turns = best_.cost.turns - 1;
    if (excluded_.none() || search_.search(shorter, lateAfter(kFewEvents)) == Answer::None) return;
    for (std::size_t oddity = 0; oddity < kOddityNames.size(); ++oddity) {
      if (excluded_[oddity]) result_.minimalWithout.push_back(kOddityNames[oddity]);
    }
  }

  void minimiseOddities() {
    ScheduleCost bound = allowed_;
    bound.turns = best_.cost.turns;
    for (std::size_t oddity = 0; result_.minimal && oddity < kOddityNames.size(); ++oddity) {
      std::uint32_t& most = bound.oddities[oddity];
      do {
        most = best_.cost.oddities[oddity] - 1;
      } while (best_.cost.oddities[oddity] > 1 && improveWithin(bound, isLate_) == Answer::Found);
      most = best_.cost.oddities[oddity];
    }
  }

  [[nodiscard]] double secondsSpent() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  }

  Execution& execution_;
  const Finding& target_;
  double seconds_;
  const ReducedSearch& reducedSearch_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::uint64_t lastEvent_ = UINT64_MAX;
  std::function<bool()> isLate_ = [this] { return eventsRun() > lastEvent_ || secondsSpent() >= seconds_; };
  Counterexample best_;
  GuidedRunner runner_{execution_, target_, false};
  Simplifier simplifier_{execution_, runner_, best_};
  BoundedSearch search_{execution_, runner_};
  ScheduleCost allowed_ = ScheduleCost::unbounded();
  std::bitset<kOddityNames.size()> excluded_;  ///< From the deepest search that found nothing.
  Minimised result_;
};

}  // namespace

Minimised minimise(Execution& execution, const Finding& finding, double seconds,
                   const ReducedSearch& reducedSearch) {
  return Minimiser(execution, finding, seconds, reducedSearch).run();
}

}  // namespace heddle
