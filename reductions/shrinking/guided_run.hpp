// Experiments on a failing run: runs that follow an edited copy of its schedule as far as the test lets them.
#pragma once

#include <functional>

#include "reductions/execution.hpp"
#include "reductions/work.hpp"

namespace heddle {

/// An event, in a form that keeps its meaning when the events around it are reordered.
struct Hint {
  std::uint64_t thread = 0;  ///< Its path hash.
  std::uint16_t signature = 0;
  std::uint32_t age = 0;  ///< How many newer writes it passes over.
  std::uint32_t variant = 0;
  Cause cause = Cause::Ordinary;

  [[nodiscard]] Hint ordinary() const { return {thread, signature}; }
  bool operator==(const Hint&) const = default;
};
using Guide = std::vector<Hint>;

/// Of the present run, which has no deferrals: event `id` is at `id - 1`.
Guide guideOf(const Execution& execution);

enum class RunResult : std::uint8_t {
  Open,    ///< Nothing has gone wrong so far.
  Fails,   ///< With the target.
  Passes,  ///< To the end of the program.
  Spoilt,  ///< By another violation, a false `assume` or a refusal.
};

class GuidedRunner {
 public:
  /// With `timeMayPass`, a sleeper times out when nothing else can run. No plan can repeat such a run.
  GuidedRunner(Execution& execution, const Finding& target, bool timeMayPass)
      : execution_(execution), target_{target.kind, target.where}, timeMayPass_(timeMayPass) {}

  /// Runs from the beginning, for at most `limit` events. The thread whose next hint comes first goes next.
  /// One that strays from its hints runs until it meets one again; those with none left follow the default
  /// schedule.
  RunResult follow(const Guide& guide, EventId limit);
  /// The same under a random schedule, with no stale read or exceptional event.
  RunResult sample(std::uint64_t seed, EventId limit);
  /// How many schedules were tried, if the default one and a few samples all fail; otherwise 0.
  std::uint32_t countSchedulesIfAllFail(EventId limit, const std::function<bool()>& isLate);

  /// Takes the run's new faults.
  RunResult judgeFaults();
  /// Whether the target is a deadlock or a livelock, and every thread is blocked or has stuttered.
  [[nodiscard]] bool isAtStandstill() const;
  /// Of a run in which no thread can go on. `Open` if one is only waiting for another execution.
  RunResult judgeEnding();
  /// After `Fails`.
  [[nodiscard]] const Fault& fault() const { return fault_; }
  [[nodiscard]] std::uint64_t eventsRun() const { return eventsRun_; }

  /// If set, is called before each event.
  std::function<void(const ThreadView&)> beforeEvent;

 private:
  struct Choice {
    const ThreadView* thread = nullptr;
    Hint hint;
  };

  RunResult run(EventId limit, const std::function<Choice()>& choose);
  [[nodiscard]] bool isReady(const ThreadView& thread, Cause wanted) const;
  [[nodiscard]] const ThreadView* threadInMidStep() const;
  Decision decide(const Choice& choice);
  bool isTarget(const Fault& fault);

  Execution& execution_;
  Finding target_;
  bool timeMayPass_;
  Fault fault_;
  std::uint64_t eventsRun_ = 0;
};

/// A bound for experiments on a failing run of this length.
inline EventId experimentLimit(const Execution& execution, std::size_t events) {
  return static_cast<EventId>(std::min<std::size_t>(2 * events + 5000, execution.settings().maxSteps));
}

}  // namespace heddle
