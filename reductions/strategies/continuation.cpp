#include "reductions/strategies/continuation.hpp"

#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr EventId kLongestContinuation = 2000;
constexpr std::uint64_t kMeanTurnOfContinuation = 4;

class Continuation {
 public:
  Continuation(Execution& execution, std::uint64_t seed) : execution_(execution), random_(seed) {}

  std::optional<Decision> next() {
    const ThreadView* thread = pickThread();
    std::optional<Decision> chosen;
    if (thread == nullptr) return chosen;
    std::uint64_t moves = 0;
    forEachMoveOf(execution_, *thread, [&](const Move& move) {
      if (!move.stale && move.cause != Cause::Spurious && move.cause != Cause::Stall && isOneIn(++moves))
        chosen = move.decision;
    });
    return chosen;
  }

 private:
  bool isOneIn(std::uint64_t count) { return (random_ = mix(random_, 1)) % count == 0; }

  const ThreadView* pickThread() {
    const auto goesOn = [&](const ThreadView& thread) {
      return execution_.canRun(thread) && thread.pending->kind != OpKind::Exit;
    };
    const ThreadView* picked = &execution_.current();
    if (goesOn(*picked) && (execution_.midStep() || !isOneIn(kMeanTurnOfContinuation))) return picked;
    picked = nullptr;
    std::uint64_t candidates = 0;
    for (const ThreadView* thread : execution_.remainingThreads()) {
      if (goesOn(*thread) && isOneIn(++candidates)) picked = thread;
    }
    if (picked == nullptr)
      forEachExitingThread(execution_, [&](const ThreadView& thread) { picked = &thread; });
    return picked;
  }

  Execution& execution_;
  std::uint64_t random_;
};

}  // namespace

// What is refused, the search will meet for itself.
Plan continueAtRandom(Execution& execution, const Plan& plan) {
  ProgramView& view = execution.view();
  const UncountedGoals goals(view);
  std::uint64_t seed = 0;
  execution.restart();
  for (const Decision& decision : plan) {
    execution.run(decision);
    seed = mix(seed, decision.thread + decision.variant);
  }
  Plan whole = plan;
  Continuation continuation(execution, seed);
  try {
    while (whole.size() < plan.size() + kLongestContinuation && !execution.status().exited &&
           !execution.status().hasStopped && view.faults.empty()) {
      const std::optional<Decision> decision = continuation.next();
      if (!decision) break;
      execution.run(*decision);
      whole.push_back(*decision);
    }
  } catch (const Uncheckable&) {
    view.refusal.reset();
  }
  return whole;
}

}  // namespace heddle
