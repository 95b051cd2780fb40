#include "explorer/coordinator/portfolio.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heddle {
namespace {

/// The sampler's share beside a search that will soon end, or that has had its fill of samples.
constexpr double kSmallShare = 0.02;
/// Its share during the first minute of a search that is far from its end.
constexpr double kEarlyShare = 0.25;
constexpr double kEarlySeconds = 60;
/// Each auxiliary search's share of a budget that may not suffice, and of one that clearly does not.
constexpr double kDoubtfulShare = 0.15;
constexpr double kHopelessShare = 0.45;
constexpr double kUnboundedShare = 0.5;
/// The state search's share until it has had its part of the estimate.
constexpr double kLargeShareOfStates = 0.85;
constexpr double kPartOfEstimate = 0.1;
/// A search that is expected to end within this time is left alone.
constexpr double kShortSearchSeconds = 4;
/// The state search may take this much of its part before it has earned it.
constexpr double kHeadStartSeconds = 1;
/// An estimate is often out by this factor.
constexpr double kEstimateError = 10;
/// A search that has no estimate after this long counts as far from its end.
constexpr double kSecondsWithoutEstimate = 1.5;
/// One that has run this many executions by then will soon have one.
constexpr std::uint64_t kBriskStart = 1000;
/// A search that ends sooner than this would not repay another process.
constexpr double kSecondsBeforeEarlyTurn = 0.015;
/// The exact searches have this long before a fallback does.
constexpr double kSecondsBeforeFallback = 5;
/// None is used beside a graph search that should end within this time.
constexpr double kFeasibleSeconds = 60;
/// A shorter turn would not repay the start of a process.
constexpr double kShortestTurn = 0.03;
constexpr double kShortestTurnWithHelpers = 0.1;
/// A sampler that is owed this much goes first, or one with a far larger share would keep it waiting for
/// seconds.
constexpr double kOverdueSamples = 0.1;
constexpr double kLongestTurn = 0.5;
/// Its helpers are made anew for each turn.
constexpr double kLongestTurnOfStates = 2;
/// The probe follows no more than these.
constexpr std::size_t kLongTestSteps = 10'000;
/// A test whose first sample ends after this share of its budget is not likely to be searched within it.
constexpr double kLateShare = 0.1;

}  // namespace

Portfolio::Portfolio(TestState& test, PortfolioOptions options, unsigned slots, bool isLocal)
    : test_(test), options_(std::move(options)), slots_(slots), coresForStates_(isLocal ? slots : 1) {}

void Portfolio::keepToOneWorker() {
  hasOneWorker_ = true;
  coresForStates_ = 1;
  options_.enabled = false;
  options_.remembersStates &= options_.statesFirst;
  options_.acceptsFallback = false;
  displaced_.reset();
}

void Portfolio::setShares(std::optional<double> secondsNeeded, double secondsLeft) {
  sampler_.share = bounded_.share = 0;
  states_.share = shareOfStates(secondsNeeded, secondsLeft) * (mayDropBound() ? kUnboundedShare : 1);
  unbounded_.share = mayDropBound() ? kUnboundedShare - states_.share : 0;
  if (favoursStates() && !std::exchange(hasGivenHeadStart_, true)) {
    const double part = secondsNeeded ? kPartOfEstimate * *secondsNeeded : kHeadStartSeconds;
    states_.credit += coresForStates_ * std::min({kHeadStartSeconds, part, secondsLeft / 4});
  }
  const Settings& asked = test_.main.settings;
  if (!options_.enabled || test_.main.sampled() || asked.simulate) return;
  double share = kSmallShare;
  if (!options_.budget) {
    const bool far = secondsNeeded ? *secondsNeeded > kEstimateError * test_.seconds
                                   : test_.seconds > kSecondsWithoutEstimate;
    if (far && test_.seconds < kEarlySeconds) share = kEarlyShare;
  } else if (secondsNeeded && *secondsNeeded > kEstimateError * secondsLeft) {
    share = kHopelessShare;
  } else if (secondsNeeded ? *secondsNeeded > secondsLeft / 2
                           : test_.seconds > std::min(kSecondsWithoutEstimate, secondsLeft / 2)) {
    share = kDoubtfulShare;
  }
  share *= 1 - states_.share * states_.share * coresForStates_ / slots_;
  // A sample would stray beyond a bound that was asked for.
  if (!asked.preemptions && test_.sampler.error.empty()) sampler_.share = share;
  if (mayBound()) bounded_.share = share * (mayDropBound() ? 1 - kUnboundedShare : 1);
}

bool Portfolio::favoursStates() const { return states_.share == kLargeShareOfStates; }

bool Portfolio::isOwedToStates() const { return mayRememberStates() && states_.credit >= kShortestTurn; }

// Shards can't share a table of states, and graphs must be those that were asked for.
bool Portfolio::mayRememberStates() const {
  const Settings& asked = test_.main.settings;
  const bool isWanted =
      options_.statesFirst || (asked.reduction == Reduction::Auto && asked.enables(Pruning::States));
  return isWanted && options_.remembersStates && !test_.main.sampled() && !asked.simulate &&
         (!asked.preemptions || (mayDropBound() && !options_.statesFirst)) && asked.graphsFile.empty() &&
         options_.shard.count == 1 && test_.states.error.empty() && !test_.states.finished();
}

// Under a budget the others need time too, in case it does not finish.
double Portfolio::shareOfStates(std::optional<double> secondsNeeded, double secondsLeft) const {
  if (!mayRememberStates()) return 0;
  if (!secondsNeeded && test_.seconds < kSecondsWithoutEstimate && test_.main.tally.executions >= kBriskStart)
    return kSmallShare;
  const double needed = secondsNeeded.value_or(kEstimateError * test_.seconds);
  if (needed < kShortSearchSeconds || secondsOnStates_ > kPartOfEstimate * needed) return kSmallShare;
  return options_.budget && secondsOnStates_ > secondsLeft ? kDoubtfulShare : kLargeShareOfStates;
}

SearchState* Portfolio::exclusive() {
  if (!options_.statesFirst || !mayRememberStates()) return nullptr;
  if (!test_.states.begun) begin(test_.states);
  return &test_.states;
}

double Portfolio::secondsToEarlyTurn() const {
  const bool mayCome = allowsEarlyTurn_ && coresForStates_ > 1 && mayRememberStates() &&
                       !test_.states.begun && !mayDropBound() && !hasGivenHeadStart_ &&
                       test_.seconds < kSecondsWithoutEstimate;
  return mayCome ? kSecondsBeforeEarlyTurn - test_.seconds : std::numeric_limits<double>::infinity();
}

Portfolio::Turn Portfolio::earlyTurn() {
  begin(test_.states);
  return {.search = &test_.states, .seconds = kSecondsWithoutEstimate, .isEarly = true};
}

bool Portfolio::reviseStateSearch(std::optional<double> secondsNeeded) {
  SearchState& states = test_.states;
  if (!options_.acceptsFallback || options_.statesFirst || test_.over()) return false;
  if (displaced_) {
    if (!states.finished() && states.error.empty()) return false;
    states = displaced_->finished() ? *displaced_ : SearchState{};
    displaced_.reset();
    options_.acceptsFallback = false;
  } else {
    if (fallback_.empty() || test_.main.settings.preemptions || test_.seconds < kSecondsBeforeFallback ||
        secondsNeeded.value_or(kFeasibleSeconds) < kFeasibleSeconds)
      return false;
    displaced_ = std::exchange(states, {});
  }
  secondsOnStates_ = 0;
  return true;
}

bool Portfolio::mayBound() const {
  const std::uint32_t next = test_.coveredPreemptions ? *test_.coveredPreemptions + 1 : 0;
  return options_.budget && options_.shard.count == 1 && test_.bounded.error.empty() &&
         !test_.bounded.finished() && next < test_.main.settings.preemptions.value_or(next + 1);
}

// Shards must all divide the same search, and graphs must be those that were asked for.
bool Portfolio::mayDropBound() const {
  const Settings& asked = test_.main.settings;
  return asked.preemptions && asked.reduction != Reduction::None && asked.graphsFile.empty() &&
         options_.shard.count == 1 && test_.unbounded.error.empty() && !hasOneWorker_;
}

// A search goes back and forth within its first execution, which in a long test may outlast the budget.
bool Portfolio::needsFirstSample() const {
  const Settings& asked = test_.main.settings;
  const SearchState& sampler = test_.sampler;
  return options_.enabled && options_.budget && test_.probedSteps > kLongTestSteps && !test_.main.sampled() &&
         !asked.simulate && !asked.preemptions && sampler.error.empty() && !sampler.finished() &&
         (sampler.tally.executions + sampler.tally.blocked == 0 ||
          (test_.main.facts == options_.facts && test_.seconds > kLateShare * *options_.budget &&
           test_.seconds < kHopelessShare * *options_.budget));
}

SearchState& Portfolio::leader() {
  if (!needsFirstSample() && !mayDropBound()) return test_.main;
  SearchState& search = needsFirstSample() ? test_.sampler : test_.unbounded;
  if (!search.begun) begin(search);
  return search;
}

void Portfolio::accrue(double seconds, std::optional<double> secondsNeeded, double secondsLeft) {
  setShares(secondsNeeded, secondsLeft);
  for (Account* account : accounts_) account->credit += account->share * seconds;
}

unsigned Portfolio::slots() const {
  return std::max(
      1U, static_cast<unsigned>(std::ceil((sampler_.share + bounded_.share + unbounded_.share) * slots_)));
}

Portfolio::Turn Portfolio::turnOf(SearchState& search) const {
  return &search == &test_.states ? Turn{&search, kLongestTurnOfStates, coresForStates_}
                                  : Turn{&search, kLongestTurn};
}

std::vector<Portfolio::Turn> Portfolio::due(unsigned slot) {
  std::vector<Turn> turns;
  std::ranges::sort(accounts_, std::greater{}, [&](const Account* account) {
    return std::pair(account == &sampler_ && account->credit >= kOverdueSamples, account->credit);
  });
  for (const Account* account : accounts_) {
    const bool mayUseSlot = account == &states_ ? slot + 1 == slots_ && mayRememberStates() : slot < slots();
    if (!mayUseSlot || account->share == 0 || account->credit < kShortestTurn ||
        !account->search.error.empty())
      continue;
    if (!account->search.begun) begin(account->search);
    Turn& turn = turns.emplace_back(turnOf(account->search));
    if (!favoursStates() && account->credit < kShortestTurnWithHelpers * turn.cores) turn.cores = 1;
    turn.seconds = std::min(turn.seconds, account->credit / turn.cores);
  }
  return turns;
}

void Portfolio::charge(const SearchState& search, double seconds) {
  if (&search == &test_.states) secondsOnStates_ += seconds / coresForStates_;
  for (Account* account : accounts_) {
    if (&account->search == &search) account->credit -= seconds;
  }
}

void Portfolio::begin(SearchState& search) {
  Settings& settings = search.settings = test_.main.settings;
  settings.graphsFile.clear();
  if (&search == &test_.sampler) {
    settings.strategy = StrategyKind::Mixed;
    settings.iterations = kEndlessSeeds;
    search.pending = {split(search.whole(), options_.shard.count)[options_.shard.index - 1]};
  } else if (&search == &test_.states) {
    settings.reduction = Reduction::States;
    settings.preemptions.reset();
    if (displaced_) search.facts.insert(fallback_.begin(), fallback_.end());
    search.pending = {search.whole()};
  } else {
    settings.preemptions = test_.coveredPreemptions ? *test_.coveredPreemptions + 1 : 0;
    if (&search == &test_.unbounded) settings.preemptions.reset();
    search.pending = {search.whole()};
  }
  search.facts.insert(options_.facts.begin(), options_.facts.end());
  search.begun = true;
}

bool Portfolio::covers(const SearchState& search) const {
  return &search == &test_.unbounded || (&search == &test_.states && search.tally.limits.empty());
}

void Portfolio::conclude(SearchState& search) {
  if (covers(search)) {
    search.tally.caveats.merge(test_.main.tally.caveats);
    test_.main.tally = search.tally;
    test_.main.pending.clear();
    return;
  }
  if (&search != &test_.bounded || !search.tally.limits.empty()) return;
  test_.coveredPreemptions = search.settings.preemptions;
  test_.covered = search.tally;
  search = {};
}

}  // namespace heddle
