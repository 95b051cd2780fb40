#include "reductions/states/warm_up.hpp"

#include "reductions/states/hand_over.hpp"

namespace heddle::states {
namespace {

/// It ends after this many runs in a row that find nothing, or this many events in all.
constexpr std::uint64_t kQuietRuns = 40;
/// With exact views, where a rare find costs a whole search.
constexpr std::uint64_t kQuietRunsWithViews = 400;
constexpr EventId kWarmUpEvents = 200'000;
constexpr std::uint64_t kWarmUpWork = 5'000'000;
constexpr EventId kLongestWarmUpRun = 5'000;

}  // namespace

void warmUp(Execution& execution, Stepper& stepper, const Contention& contention, Views& views,
            const std::function<void()>& check) {
  const ProgramView& view = execution.view();
  std::uint64_t random = 0;
  const auto below = [&](std::size_t bound) { return (random = mix(random, 1)) % bound; };
  EventId events = 0;
  std::vector<Decision> moves;
  const std::uint64_t quietRuns = std::min(
      views.empty() || views.isCoarse() ? kQuietRuns : kQuietRunsWithViews, execution.settings().iterations);
  const std::uint64_t workLimit = view.work() + kWarmUpWork;
  for (std::uint64_t quiet = 0; quiet < quietRuns && events < kWarmUpEvents && view.work() < workLimit;
       events += execution.size()) {
    const std::size_t known = contention.size();
    bool hasNewViews = false;
    const std::uint64_t accessLimit = view.plainAccesses + kWarmUpWork;
    const std::size_t meanTurn = std::size_t{1} << below(6);
    stepper.reset();
    check();
    for (Site site = 0; execution.size() < kLongestWarmUpRun && !view.status->dropped;) {
      const ThreadView* thread = &execution.current();
      const bool continues = execution.midStep() && execution.canRun(*thread);
      if (!continues && (!isRunnable(execution, *thread) || below(meanTurn) == 0)) {
        std::size_t runnable = 0;
        for (const ThreadView* other : execution.threads()) {
          if (isRunnable(execution, *other) && below(++runnable) == 0) thread = other;
        }
        if (runnable == 0) break;
      }
      if (!continues) site = stepper.siteOf(*thread);
      hasNewViews |= views.coverIfStale(*thread);
      moves.clear();
      stepper.addMoves(*thread, moves);
      stepper.run(moves[below(3) == 0 ? below(moves.size()) : 0], site);
      check();
      if (view.plainAccesses > accessLimit) throw HandOver{"a run makes too many accesses to record"};
    }
    if (execution.size() >= kLongestWarmUpRun && execution.program().hasLockCycle())
      throw HandOver{"a thread goes on and on beside a cycle of locks"};
    quiet = contention.size() == known && !hasNewViews ? quiet + 1 : 0;
  }
}

}  // namespace heddle::states
