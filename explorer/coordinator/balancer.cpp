#include "explorer/coordinator/balancer.hpp"

#include <algorithm>
#include <utility>

#include "explorer/coordinator/errors.hpp"

namespace heddle {
namespace {

/// Bounds what a killed worker loses, and how stale the counts on the screen are.
constexpr double kSliceSeconds = 0.5;
/// For a test whose every run takes a good part of that.
constexpr double kLongestSliceSeconds = 30;
/// One worker runs the first slice alone. A small test then needs no other, and always shows the same bug.
constexpr double kFirstSliceSeconds = 0.1;
constexpr std::uint64_t kFirstSliceExecutions = 1000;
/// A slice while the first estimate, which may call for the state search, is soon due.
constexpr double kGlimpseSeconds = 0.025;
/// A worker keeps its work at least this long, so that a search that does not branch is not passed around.
constexpr double kUninterruptedSeconds = 0.003;
/// One long execution may stretch an auxiliary turn or an estimate by this much, and by this share of the
/// time so far.
constexpr double kOverrunSeconds = 1;
constexpr double kOverrunShare = 0.25;

}  // namespace

Balancer::Balancer(Pool& pool, TestState& test, const PortfolioOptions& portfolio, unsigned slots)
    : pool_(pool), test_(test), portfolio_(test, portfolio, slots, pool.isLocal()), slots_(slots) {}

void Balancer::advance(const Stop& stop) {
  secondsLeft_ = stop.secondsLeft();
  endOverdueTurns();
  reviseStateSearch();
  settleEarlyTurn();
  handOut();
  const std::size_t idle = alone_ || hasHelpers() ? 0 : count(Task::kNone);
  // The state search takes every core, and its turn begins when the last slot is free.
  const bool makesWay = hasHelpers() || (slots_.back().task == Task::kMain && portfolio_.favoursStates() &&
                                         portfolio_.isOwedToStates());
  reclaim(Task::kMain, makesWay ? slots_.size() : idle);
  const bool wantsWorkBack = idle > 0 || (makesWay && count(Task::kMain) != 0);
  const double wait =
      std::min(secondsLeft_, std::max(portfolio_.secondsToEarlyTurn(), kUninterruptedSeconds));
  if (std::optional<Response> response = pool_.next(wantsWorkBack ? kUninterruptedSeconds : wait))
    take(std::move(*response));
}

void Balancer::reviseStateSearch() {
  if (std::ranges::count(slots_, &test_.states, &Slot::search) != 0) return;
  const Settings before = test_.states.settings;
  if (!portfolio_.reviseStateSearch(secondsNeededAlone())) return;
  leases_.erase(&test_.states);
  // One that has not begun has the default settings, which may be those of the main search.
  if (before.reduction == Reduction::States) pool_.terminate(before);
}

// If the state search is chosen, it comes back for a turn with helpers.
void Balancer::settleEarlyTurn() {
  const bool isEstimated = estimatedExecutions().has_value();
  if (isEstimated) portfolio_.endEarlyTurns();
  if (!slots_.back().isEarly) return;
  if (portfolio_.hasChosenStates()) {
    pool_.askToHandBack(slots() - 1);
  } else if (isEstimated) {
    dropEarlyTurn();
  }
}

void Balancer::dropEarlyTurn() {
  cancel(test_.states);
  pool_.terminate(test_.states.settings);
  leases_.erase(&test_.states);
  test_.states = {};
  portfolio_.endEarlyTurns();
}

// Work goes to the lowest slot, which keeps the workers few.
void Balancer::handOut() {
  if (SearchState* only = portfolio_.exclusive()) {
    if (slots_[0].task == Task::kNone) lease(0, portfolio_.turnOf(*only), 0);
    return;
  }
  if (SearchState& leader = portfolio_.leader(); alone_ && &leader != &test_.main) {
    if (slots_[0].task == Task::kNone) lease(0, {&leader, kFirstSliceSeconds}, kFirstSliceExecutions);
    return;
  }
  for (unsigned slot = 0; slot < slots_.size() && !hasHelpers(); ++slot) {
    if (slots_[slot].task != Task::kNone) continue;
    // A slow start is no reason to estimate a search that has yet to have its first slice.
    const bool hasRun = !alone_ || count(Task::kMain) != 0;
    if (hasRun && wantsEstimate()) {
      requestEstimate(slot, false);
      continue;
    }
    if (slot + 1 == slots_.size() && portfolio_.secondsToEarlyTurn() <= 0 &&
        lease(slot, portfolio_.earlyTurn(), 0))
      continue;
    const auto leases = [&](const Portfolio::Turn& turn) { return lease(slot, turn, 0); };
    if (std::ranges::any_of(portfolio_.due(slot), leases)) continue;
    // Slices are short while another search is likely to want its turn soon.
    const double slice = portfolio_.favoursStates() ? 0 : test_.seconds;
    const bool awaitsGlance = !alone_ && !estimatedExecutions() && portfolio_.mayRememberStates() &&
                              test_.seconds < kFirstSliceSeconds;
    lease(
        slot,
        {&test_.main, awaitsGlance ? kGlimpseSeconds : std::clamp(slice, kFirstSliceSeconds, kSliceSeconds)},
        alone_ ? kFirstSliceExecutions : 0);
  }
}

bool Balancer::hasHelpers() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.cores > 1; });
}

bool Balancer::wantsEstimate() const {
  const double elapsed = test_.seconds - begunAt_;
  if (Estimator::isGlance(elapsed) && (alone_ || !portfolio_.mayRememberStates())) return false;
  return !test_.main.sampled() && estimator_.due(elapsed) && count(Task::kEstimate) == 0;
}

// The newest work goes first, which keeps the pending work small.
bool Balancer::lease(unsigned slot, const Portfolio::Turn& turn, std::uint64_t executions) {
  SearchState& search = *turn.search;
  const double seconds = turn.seconds;
  std::vector<Lease>& leases = leases_[&search];
  leases.resize(search.pending.size());
  std::size_t index = leases.size();
  while (index > 0 && leases[index - 1].slot) --index;
  if (index == 0) return false;
  leases[--index].slot = slot;
  const bool isMain = &search == &test_.main;
  slots_[slot] = {
      isMain ? Task::kMain : Task::kAuxiliary, &search, now(), seconds, now(), turn.cores, turn.isEarly};
  if (!turn.isEarly) slotsUsed_.insert(slot);
  if (!isMain) portfolio_.charge(search, seconds * turn.cores);
  request::Explore request = test_.explore(search, search.pending[index], seconds, executions);
  request.helpers = turn.cores - 1;
  request.mayGetHelpers = portfolio_.turnOf(search).cores > 1;
  request.mayChangeFiles = !turn.isEarly;
  if (isMain) request.longestSeconds = std::min(kLongestSliceSeconds, secondsLeft_ / 3);
  pool_.submit(slot, std::move(request), search.settings);
  return true;
}

void Balancer::requestEstimate(unsigned slot, bool last) {
  SearchState& search = test_.main;
  request::Estimate request{
      {}, search.facts, estimator_.beginSample(test_.seconds - begunAt_, search.tally.executions, last)};
  request.namesBranches = last || !Estimator::isGlance(test_.seconds - begunAt_);
  for (const Work& work : search.pending) request.work.frontier.append(work.frontier);
  slots_[slot] = {Task::kEstimate, &search, now(), request.seconds};
  pool_.submit(slot, std::move(request), search.settings);
}

// Those that have gone longest without running dry are likely to hold the most.
void Balancer::reclaim(Task task, std::size_t count) {
  const auto busySince = [task](const Slot& slot) {
    return slot.task == task ? slot.interrupted : std::numeric_limits<double>::infinity();
  };
  for (const double latest = now() - kUninterruptedSeconds; count > 0; --count) {
    const auto oldest = std::ranges::min_element(slots_, {}, busySince);
    if (busySince(*oldest) >= latest) return;
    oldest->interrupted = now();
    pool_.askToHandBack(static_cast<unsigned>(oldest - slots_.begin()));
  }
}

void Balancer::endOverdueTurns() {
  const double overrun = kOverrunSeconds + kOverrunShare * test_.seconds;
  for (unsigned slot = 0; slot < slots_.size(); ++slot) {
    const Slot turn = slots_[slot];
    // The state search can't pause in its analysis, and would lose all its work.
    const bool mayEnd = turn.task != Task::kNone && turn.task != Task::kMain && turn.search != &test_.states;
    if (!mayEnd || now() < turn.started + turn.allowed + overrun) continue;
    if (turn.search == &test_.sampler && turn.search == &portfolio_.leader()) continue;
    pool_.terminate(slot);
    release(slot);
    if (turn.search == &test_.unbounded) alone_ = false;
  }
}

std::optional<std::size_t> Balancer::release(unsigned slot) {
  const Slot ended = std::exchange(slots_[slot], {});
  const double seconds = now() - ended.started;
  if (ended.task == Task::kMain) slotSecondsOnMain_ += seconds;
  if (ended.task == Task::kAuxiliary)
    portfolio_.charge(*ended.search, (seconds - ended.allowed) * ended.cores);
  portfolio_.accrue(seconds * ended.cores, secondsNeeded(), secondsLeft_);
  if (ended.task == Task::kEstimate) return std::nullopt;
  std::vector<Lease>& leases = leases_[ended.search];
  const auto lease = std::ranges::find(leases, std::optional(slot), &Lease::slot);
  lease->slot.reset();
  return lease - leases.begin();
}

void Balancer::cancel(const SearchState& search) {
  for (unsigned slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].search != &search) continue;
    pool_.terminate(slot);
    release(slot);
  }
}

void Balancer::take(Response response) {
  SearchState& search = *slots_[response.slot].search;
  if (slots_[response.slot].task == Task::kEstimate && response.reply)
    estimator_.endSample(response.take<reply::Forecast>());
  const bool isEarly = slots_[response.slot].isEarly;
  const std::optional<std::size_t> index = release(response.slot);
  if (!index) return;
  if (isEarly) {
    const auto* progress = response.reply ? std::get_if<reply::Progress>(&*response.reply) : nullptr;
    const bool startsAgain = progress != nullptr && !std::ranges::includes(search.facts, progress->facts);
    if (!startsAgain && (progress == nullptr || !portfolio_.hasChosenStates())) return dropEarlyTurn();
  }
  try {
    if (response.reply) {
      const auto progress = response.take<reply::Progress>();
      // The crash may have left one of libc's locks held.
      if (std::ranges::count(progress.findings, ViolationKind::Crash, &Finding::kind) > 0) {
        pool_.terminate(response.slot);
      }
      takeProgress(search, *index, progress);
    } else if (std::exchange(leases_[&search][*index].killedAWorker, true)) {
      response.reportSecondDeath();
    }
  } catch (const CheckError& error) {
    if (&search == &test_.main) throw;
    // If the main search finishes, it has met the same error or shown that it does not count.
    search.error = error.what();
    cancel(search);
    pool_.terminate(search.settings);
  }
}

void Balancer::takeProgress(SearchState& search, std::size_t index, const reply::Progress& progress) {
  const bool isMain = &search == &test_.main;
  std::vector<Lease>& leases = leases_[&search];
  portfolio_.noteFallback(progress.fallback);
  if (!test_.absorb(search, progress)) {
    cancel(search);
    leases.clear();
    if (!isMain) return;
    estimator_ = {};
    begunAt_ = countedFrom_ = test_.seconds;
    slotSecondsOnMain_ = 0;
    alone_ = true;
    return;
  }
  if (isMain || &search == &test_.unbounded) alone_ = false;
  search.pending.erase(search.pending.begin() + static_cast<std::ptrdiff_t>(index));
  leases.erase(leases.begin() + static_cast<std::ptrdiff_t>(index));
  const std::size_t wanted = isMain ? count(Task::kMain) + count(Task::kNone) : portfolio_.slots();
  for (Work& work : split(progress.rest, wanted > leases.size() ? wanted - leases.size() : 1)) {
    if (!work.empty()) search.pending.push_back(std::move(work));
  }
  leases.resize(search.pending.size());
  if (isMain || !search.finished()) return;
  if (portfolio_.covers(search)) cancel(test_.main);
  pool_.terminate(search.settings);
  portfolio_.conclude(search);
}

void Balancer::drain(const Stop& stop) {
  while (count(Task::kNone) < slots_.size() && !stop.due() && !test_.over()) {
    for (const Task task : {Task::kMain, Task::kAuxiliary}) reclaim(task, slots_.size());
    if (std::optional<Response> response = pool_.next(stop.secondsLeft())) take(std::move(*response));
  }
  abandon();
}

void Balancer::estimateRest(const Stop& stop) {
  if (!test_.main.begun || test_.over() || test_.main.sampled() || portfolio_.exclusive() != nullptr ||
      stop.due())
    return;
  requestEstimate(0, true);
  drain(stop);
}

void Balancer::abandon() {
  for (const SearchState* search : test_.searches()) cancel(*search);
}

void Balancer::keepToOneWorker() {
  slots_.resize(1);
  portfolio_.keepToOneWorker();
}

void Balancer::startAgain() {
  abandon();
  test_ = {.main = {test_.main.settings}, .seconds = test_.seconds, .probedSteps = test_.probedSteps};
  leases_.clear();
  slotsUsed_.clear();
  estimator_ = {};
  alone_ = true;
}

std::optional<double> Balancer::estimatedExecutions() const {
  const SearchState& search = test_.main;
  if (!search.sampled()) return estimator_.total(search.tally.executions);
  if (search.settings.iterations == kEndlessSeeds) return std::nullopt;
  std::uint64_t total = search.tally.executions;
  for (const Work& work : search.pending) total += work.seeds;
  return static_cast<double>(total);
}

std::optional<double> Balancer::secondsNeededAfter(double secondsSpent) const {
  const auto done = static_cast<double>(test_.main.tally.executions);
  const std::optional<double> total = estimatedExecutions();
  if (!total) return std::nullopt;
  return secondsSpent * (*total - done) / std::max(done, 1.0);
}

std::size_t Balancer::count(Task task) const { return std::ranges::count(slots_, task, &Slot::task); }

}  // namespace heddle
