#include "reductions/results.hpp"

#include <algorithm>

#include "reductions/assumptions/fact.hpp"
#include "reductions/loops/assumption_texts.hpp"
#include "reductions/strategies/interleaving.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kWorkBetweenLooks = 8192;
/// Each request runs the test from its start. One whose first run takes this much work lasts so many times as
/// long.
constexpr std::uint64_t kDearRun = 500'000;
constexpr double kRunsToRepay = 10;
/// After a longer run than this has hit the limit, each of its alternatives would too.
constexpr std::uint32_t kLongRun = 10'000;
constexpr EventId kEventsToStarve = 16384;
constexpr EventId kEventsPastCut = 1000;
constexpr std::uint32_t kFirstDeepening = 4;
constexpr std::uint32_t kMostLaps = 128;

}  // namespace

Results::Results(Execution& execution, const request::Explore& request, bool keepGoing, bool (*interrupted)())
    : execution_(execution),
      request_(request),
      keepGoing_(keepGoing),
      interrupted_(interrupted),
      usesBefore_(execution.view().pruningUses),
      deadline_(request.seconds) {}

Results Results::trial(bool keepGoing) const {
  Results results(execution_, request_, keepGoing);
  results.isTrial_ = true;
  results.nextLookAtStarvation_ = nextLookAtStarvation_;
  return results;
}

void Results::repayFirstRun() {
  if (execution_.view().work() - workBefore_ < kDearRun) return;
  const double spent = request_.seconds - deadline_.secondsLeft();
  deadline_ =
      Deadline(std::max(request_.seconds, std::min(kRunsToRepay * spent, request_.longestSeconds)) - spent);
}

bool Results::learn(const Fact& fact) {
  std::string word = spell(fact, execution_.names());
  if (request_.facts.contains(word)) return false;
  progress.facts.insert(std::move(word));
  return true;
}

void Results::learnConflicts() {
  for (const auto& [first, second] : execution_.program().conflictingSteps()) {
    if (!learn({FactKind::Conflict, {first, second}}))
      throw Uncheckable("--switch-at explicit can't order two of this test's steps");
  }
}

reply::Progress Results::answer(Work rest) {
  if (!timedRun_.empty()) checkClock();
  const PruningUses& uses = execution_.view().pruningUses;
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (uses[index] != usesBefore_[index])
      progress.tally.pruned[std::string(kPrunings[index].name)] = uses[index] - usesBefore_[index];
  }
  const auto stutter = static_cast<std::size_t>(Pruning::Stutter);
  if (uses[stutter] != usesBefore_[stutter] && hasFact(request_.facts, FactKind::TimeMatters))
    progress.tally.caveats.insert(
        "The time that a loop spends waiting counts as a stall; --stalls allows more in an execution.");
  if (!abandons_) progress.rest = std::move(rest);
  return std::move(progress);
}

bool Results::recordFrom(const Fault* fault) {
  for (; fault != nullptr; fault = execution_.takeFault()) {
    if (record(*fault)) return true;
  }
  return false;
}

bool Results::record(const Fault& fault) {
  if (fault.kind == ViolationKind::DataRace && execution_.settings().races == Races::Explore &&
      learn({FactKind::Racy, {fault.size, fault.address}})) {
    return true;
  }
  const Finding found{fault.kind, execution_.names().lineOf(fault)};
  const auto same = [&](const Finding& finding) { return sameViolation(finding, found); };
  if (std::ranges::none_of(request_.known, same) && std::ranges::none_of(progress.findings, same)) {
    progress.findings.push_back({found.kind, found.where, execution_.trail().plan()});
    keepTimedRun();
  }
  return !keepGoing_;
}

std::string Results::lineOf(const ThreadView& thread) { return shortLine(execution_.lineOf(thread)); }

void Results::noteIfCut(const ThreadView& thread) {
  const Iteration* iteration = execution_.stopping(thread);
  if (iteration == nullptr || !iteration->isCut || execution_.stutters().sawLockCycle() ||
      !describedSites_.insert(thread.repeat.site).second)
    return;
  const std::uint32_t laps = thread.repeat.inEndlessStep ? 1 : execution_.stutters().lapsBeforeCut;
  progress.tally.assumptions.insert(
      "The loop at " + lineOf(thread) +
      " waits while its own state keeps changing, so it was followed for only " +
      (laps == 1 ? "a few" : std::to_string(laps)) + " iterations.");
  if (laps < kMostLaps && !thread.repeat.inEndlessStep)
    progress.tally.deepening.insert(
        spell({FactKind::Laps, {std::max(kFirstDeepening, 2 * laps)}}, execution_.names()));
}

void Results::judgeLoops() {
  Stutters& stutters = execution_.stutters();
  for (const ThreadView* thread : execution_.threads()) noteIfCut(*thread);
  const Iteration* needed = stutters.neededRetry();
  if (needed == nullptr) return;
  if (stutters.allowedRetries < Stutters::kMaxRetries) {
    learn({FactKind::Retries, {stutters.allowedRetries + 1}});
  } else if (describedSites_.insert(~needed->thread->repeat.site).second) {
    progress.tally.assumptions.insert("Other threads see what the failed iterations of the loop at " +
                                      lineOf(*needed->thread) + " write, and only " +
                                      std::to_string(Stutters::kMaxRetries) + kFewRetries);
  }
}

void Results::noteSkippedTime() {
  const std::uintptr_t pc = execution_.status().skippedTimeAt;
  if (!describedSites_.insert(static_cast<std::uint32_t>(mix(pc, 0))).second) return;
  progress.tally.assumptions.insert("The loop at " +
                                    shortLine(execution_.names().userLine({Frame{.pc = pc}})) + kSkippedYear);
}

// A search may move the execution on between the end of a run and `wantsAnswer`.
void Results::keepTimedRun() {
  if (mayReadClock() && !isTrial_ && needsClockTrials(execution_, *this))
    timedRun_ = progress.findings.empty() ? execution_.trail().plan() : progress.findings.front().plan;
}

void Results::checkClock() {
  if (timedRun_.empty()) keepTimedRun();
  if (!timedRun_.empty()) runClockTrials(execution_, std::exchange(timedRun_, {}), *this);
  abandons_ = abandons_ && !progress.tally.limits.empty();
}

// A loop that was cut may have been told to stop since. No alternative is offered from here on, since that
// would add a lap at a time, but one round-robin schedule is run to its end, and taken back.
bool Results::runPastCut() {
  const auto isCut = [&](const ThreadView* thread) {
    const Iteration* iteration = execution_.stopping(*thread);
    return iteration != nullptr && iteration->isCut && !thread->repeat.inEndlessStep;
  };
  if (execution_.stutters().cutSites.empty() || std::ranges::none_of(execution_.threads(), isCut))
    return false;
  const auto works = [&](const ThreadView* thread) {
    return (hasWork(execution_, *thread) || (isCut(thread) && execution_.canRun(*thread))) &&
           !execution_.awaitsPredecessor(*thread);
  };
  const auto nextInTurn = [&]() -> const ThreadView* {
    const auto threads = execution_.threads();
    const std::size_t first = execution_.current().id + (execution_.midStep() ? 0 : 1);
    for (std::size_t offset = 0; offset < threads.size(); ++offset) {
      if (const ThreadView* thread = threads[(first + offset) % threads.size()]; works(thread)) return thread;
    }
    return nullptr;
  };
  const RunStatus& status = execution_.status();
  const EventId cut = execution_.size();
  bool ended = false;
  while (!ended && !status.exited && !status.futile && execution_.size() < cut + kEventsPastCut) {
    const ThreadView* next = nextInTurn();
    if (next == nullptr) break;
    std::optional<Decision> chosen;
    forEachMoveOf(execution_, *next, [&](const Move& move) {
      if (!chosen || (move.cause == Cause::TimeOut && !move.stale)) chosen = move.decision;
    });
    execution_.run(chosen.value());
    ended = !status.futile && takeFaults();
  }
  ended |= status.exited && !status.futile && !status.dropped;
  execution_.returnTo(cut);
  return ended;
}

Ending Results::finish() {
  keepTimedRun();
  if (!execution_.stutters().empty()) judgeLoops();
  if (execution_.status().skippedTimeAt != 0) noteSkippedTime();
  const Ending ending = execution_.status().futile ? Ending::Blocked : execution_.ending();
  const bool counts = ending == Ending::Blocked ? runPastCut() : ending != Ending::Dropped;
  ++(counts ? progress.tally.executions : progress.tally.blocked);
  if (ending == Ending::Dropped) ++progress.tally.dropped;
  if (ending == Ending::Deadlock || ending == Ending::Livelock) record(execution_.standstill());
  return ending;
}

// The thread that happens to have run last may only be serving the one that does not stop.
std::string Results::describeOverrun() {
  std::string text = "An execution reached --max-steps " + std::to_string(execution_.settings().maxSteps);
  const ThreadView* busiest = std::ranges::max(execution_.threads(), {}, [](const ThreadView* thread) {
    return thread->status == Status::Ready ? thread->events : 0;
  });
  if (busiest->status != Status::Ready) return text + ".";
  text += ", at " + shortLine(EndlessLoops::headOfLoop(execution_, *busiest)) + ".";
  const auto threads = execution_.threads();
  const auto waiter = std::ranges::find_if(threads, [&](const ThreadView* thread) {
    return thread != busiest && thread->status == Status::Ready && thread->pending->blocking &&
           !execution_.canRun(*thread) && thread->epoch < execution_.size() / 2;
  });
  if (waiter == threads.end()) return text;
  return text + " Unless that loop ends by itself, " + threadName((*waiter)->id) + " waits for ever at " +
         lineOf(**waiter) + ".";
}

void Results::watchForStarvation(bool watches) {
  nextLookAtStarvation_ = watches ? kEventsToStarve : kNoVisit;
}

void Results::lookAtStarvation() {
  const auto starves = [&](const ThreadView& thread) {
    return execution_.graph().last(thread.id) < execution_.size() / 2 && execution_.canRun(thread) &&
           execution_.stopping(thread) == nullptr && thread.pending->kind != OpKind::Exit;
  };
  if (execution_.findLiveThread(starves) != nullptr) throw Starvation{};
  nextLookAtStarvation_ = execution_.size() + kEventsToStarve;
}

bool Results::noteOverrun(const ThreadView& thread) {
  if (execution_.size() < execution_.settings().maxSteps) {
    if (execution_.size() >= longestRun_) return abandons_ = true;
    if (execution_.size() >= nextLookAtStarvation_) lookAtStarvation();
    if (!EndlessLoops::isSuspect(thread)) return false;
    const std::optional<Fact> cut = execution_.endlessLoops().examine(execution_, thread);
    return cut && learn(*cut);
  }
  if (execution_.status().exited) return false;
  if (const std::optional<Fact> cut = EndlessLoops::examineAtLimit(execution_, thread); cut && learn(*cut))
    return true;
  if (progress.tally.limits.empty()) progress.tally.limits.insert(describeOverrun());
  abandons_ = execution_.settings().maxSteps > kLongRun;
  countBlocked();
  return true;
}

bool Results::isTimeToAnswer() {
  if (SlowPaths& slowPaths = execution_.stutters().slowPaths; !isTrial_ && slowPaths.needCheck()) [[unlikely]]
    slowPaths.check(execution_, *this);
  if (!isTrial_ && ((mayReadClock() && !isMidRun) || !timedRun_.empty())) [[unlikely]]
    checkClock();
  if (!progress.findings.empty() || !progress.facts.empty() || abandons_) return true;
  if (interrupted_ != nullptr && interrupted_()) return true;
  if (request_.executions != 0 && progress.tally.executions + progress.tally.blocked >= request_.executions)
    return true;
  if (request_.seconds == 0 || execution_.view().work() < nextLookAtClock_) return false;
  nextLookAtClock_ = execution_.view().work() + kWorkBetweenLooks;
  return deadline_.passed();
}

}  // namespace heddle
