// Finds loops that never stutter, and end only when another thread tells them to: tickers, heartbeats,
// pollers.
//
// A search would run such a loop once for each number of iterations. So a thread that has gone round often is
// run on alone, seeing no news and timing out wherever it can. If the loop does not end then, it is cut; see
// `Stutters::cutSites`. The experiment is taken back, and a loop that ends in it is searched in full.
#pragma once

#include <map>

#include "reductions/assumptions/fact.hpp"

namespace heddle {

class Execution;

class EndlessLoops {
 public:
  /// A cheap test, for after each of the thread's events.
  [[nodiscard]] static bool isSuspect(const ThreadView& thread) {
    const Repeat& repeat = thread.repeat;
    return repeat.since != kNoVisit && (repeat.laps % kSuspiciousLaps == 0 || repeat.seemsEndless());
  }
  /// For a suspect: the fact that cuts its loop, if that is endless and not yet cut.
  std::optional<Fact> examine(Execution& execution, const ThreadView& thread);
  /// The same for a thread that has reached `--max-steps`, in a loop that may heed nothing. Others that could
  /// go on, or end the program, then do so first.
  static std::optional<Fact> examineAtLimit(Execution& execution, const ThreadView& thread);
  /// The head of the outermost loop that the thread is going round, or else where it is.
  static SourceLine headOfLoop(Execution& execution, const ThreadView& thread);

 private:
  static constexpr std::uint32_t kSuspiciousLaps = 16;

  std::map<std::uint32_t, std::uint64_t> harmlessLaps_;  ///< By site: up to here it is not examined again.
};

}  // namespace heddle
