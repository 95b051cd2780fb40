#include "explorer/coordinator/check.hpp"

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "explorer/coordinator/counterexample.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/search_start.hpp"
#include "reductions/loops/assumption_texts.hpp"
#include "runtime/vocabulary/shared_files.hpp"

namespace heddle {
namespace {

/// After a signal or the time limit, everything ends within this time. Taking work back may use part of it.
constexpr double kGraceSeconds = 0.85;
constexpr double kDrainSeconds = 0.5;
/// A search that keeps going stops this much earlier for each violation that is yet to be confirmed.
constexpr double kSecondsPerWitness = 0.5;
/// An estimate is not worth its time after so short a share.
constexpr double kShortShareSeconds = 1;
/// A finished search that has cut endless loops follows them further for this long, or for this share of a
/// budget.
constexpr double kDeepeningSeconds = 1;
constexpr double kDeepeningShare = 0.1;
/// The state search has a short try before that. Afterwards it has a long one, unless an execution grows by
/// so many steps, as a ticker's soon does.
constexpr double kFirstClosingSeconds = 0.5;
constexpr double kClosingSeconds = 10;
constexpr std::size_t kClosingSteps = 10'000;

/// Half the time is kept for the story, and the other witnesses get as much.
Stop proofStop(const Stop& pause, double witnesses) {
  return pause.within(pause.secondsLeft() / (2 * witnesses));
}

/// The main search is of graphs even under `--reduction states`, for when that hands over.
CheckOptions withGraphSearch(CheckOptions options) {
  Reduction& reduction = options.assignment.settings.reduction;
  options.portfolio.statesFirst = reduction == Reduction::States;
  if (options.portfolio.statesFirst) reduction = Reduction::Auto;
  return options;
}

bool readsOwnFile(const SearchState* search) { return search->tally.caveats.contains(kReadsOwnFile); }

/// A loop that the graph search has followed for only so long may yet come back to a state. But the state
/// search knows no more of any time that was skipped.
bool mayCloseLoops(const Tally& tally) {
  const auto has = [&](const char* ending) {
    return std::ranges::any_of(tally.assumptions,
                               [&](const std::string& text) { return text.ends_with(ending); });
  };
  return (!tally.deepening.empty() || has(kFewRetries)) && !has(kSkippedYear);
}

double processSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// A file that workers append to, from which a voided search's lines are taken back.
class Log {
 public:
  explicit Log(std::string path) : path_(std::move(path)), size_(std::filesystem::file_size(path_, none_)) {}

  void rewind() const {
    if (!none_) std::filesystem::resize_file(path_, size_);
  }

 private:
  std::string path_;
  std::error_code none_;  ///< Set if there is no path, or it names a pipe or a device.
  std::uintmax_t size_;
};

}  // namespace

// A trace is in order of seeds only if one worker writes it.
Check::Check(Pool& pool, CheckOptions options, TestState& state)
    : pool_(pool),
      options_(withGraphSearch(std::move(options))),
      state_(state),
      balancer_(pool, state, options_.portfolio,
                options_.assignment.settings.traceFile.empty() ? pool.slots() : 1) {}

double Check::budgetLeft() const {
  return options_.portfolio.budget.value_or(std::numeric_limits<double>::infinity()) - secondsRun_;
}

bool Check::done() const {
  return state_.over() || !error_.empty() || budgetLeft() <= 0 || options_.stop.due();
}

/// Keeps the first error that any action throws.
template <typename Action>
void Check::noteError(Action action) {
  try {
    action();
  } catch (const Stopped&) {
    // The state shows that the search is not over.
  } catch (const std::runtime_error& error) {
    if (error_.empty()) error_ = error.what();
  }
}

void Check::run(double seconds, const Observer& observe) {
  const double started = now();
  const double processSecondsBefore = processSeconds();
  const Stop pause = options_.stop.within(std::min(seconds, budgetLeft()));
  confirmWitnesses(pause);
  if (!done()) noteError([&] { search(pause, observe); });
  balancer_.abandon();
  confirmWitnesses(pause);
  secondsRun_ += now() - started;
  processSeconds_ += processSeconds() - processSecondsBefore;
}

void Check::search(const Stop& pause, const Observer& observe) {
  const Settings& asked = options_.assignment.settings;
  const Log graphs(asked.graphsFile);
  const Log trace(asked.traceFile);
  const double allotted = pause.secondsLeft();
  const double origin = now() - state_.seconds;
  // Starting the test may take longer than its share, and nothing would ever come of that share.
  probe(pool_, options_.assignment, state_, options_.stop.within(budgetLeft()));
  if (hasOneWorker_ || readsOwnFile(&state_.main)) keepFilesToOneWorker();
  if (options_.portfolio.budget && state_.main.sampled() && !asked.iterationsGiven) {
    state_.main.settings.iterations = kEndlessSeeds;
  }
  if (!state_.states.finished()) state_.states = {};
  const auto secondsToConfirm = [&] {
    return std::min(allotted / 2,
                    kSecondsPerWitness * static_cast<double>(state_.witnesses.size() - confirmed_));
  };
  while (!state_.over() && pause.secondsLeft() > secondsToConfirm()) {
    if (state_.main.begun) {
      balancer_.advance(pause);
    } else {
      graphs.rewind();
      trace.rewind();
      begin(pool_, state_, options_.portfolio.shard, pause);
    }
    if (!hasOneWorker_ && std::ranges::any_of(state_.searches(), readsOwnFile)) {
      hasSharedFiles_ = balancer_.slotsUsed() > 1;
      balancer_.drain(pause.within(kDrainSeconds));
      balancer_.startAgain();
      violations_.clear();
      confirmed_ = 0;
      keepFilesToOneWorker();
    }
    state_.seconds = now() - origin;
    observe(state_, balancer_.estimatedExecutions());
  }
  if (state_.main.finished() && options_.portfolio.shard.count == 1) {
    const bool wasCutShort =
        mayCloseLoops(state_.main.tally) && closeLoops(pause.within(kFirstClosingSeconds), SIZE_MAX);
    deepen(
        pause.within(std::max(kDeepeningSeconds, kDeepeningShare * options_.portfolio.budget.value_or(0))));
    if (wasCutShort) closeLoops(pause.within(kClosingSeconds), state_.probedSteps + kClosingSteps);
  }
  const Stop last = options_.stop.delayedBy(kGraceSeconds).within(kGraceSeconds);
  balancer_.drain(last.within(kDrainSeconds));
  const bool othersWait = !options_.stop.due() && allotted < budgetLeft() && allotted <= kShortShareSeconds;
  if (state_.witnesses.empty() && !othersWait) balancer_.estimateRest(last);
  state_.seconds = now() - origin;
}

// A fresh worker, since another may have spoilt the files that this one made as it started.
void Check::keepFilesToOneWorker() {
  hasOneWorker_ = true;
  balancer_.keepToOneWorker();
  pool_.assign({options_.assignment.test, state_.main.settings});
}

bool Check::closeLoops(const Stop& stop, std::size_t maxSteps) {
  const Settings& settings = state_.main.settings;
  if (hasOneWorker_ || !state_.witnesses.empty() || state_.states.finished() ||
      settings.reduction != Reduction::Auto || !settings.enables(Pruning::States) || stop.due())
    return false;
  balancer_.abandon();
  if (state_.states.begun) pool_.terminate(state_.states.settings);
  TestState trial{.main = {settings, {}, true, {}, {state_.main.whole()}}};
  trial.main.settings.maxSteps = std::min<std::size_t>(settings.maxSteps, maxSteps);
  const PortfolioOptions only{.enabled = false, .facts = options_.portfolio.facts, .statesFirst = true};
  if (Portfolio(trial, only, 1).exclusive() == nullptr) return false;
  Balancer balancer(pool_, trial, only, balancer_.slots());
  while (!trial.over() && !trial.states.finished() && trial.states.error.empty() && !stop.due())
    balancer.advance(stop);
  balancer.abandon();
  state_.witnesses = trial.witnesses;
  for (Witness& witness : state_.witnesses) witness.settings.maxSteps = settings.maxSteps;
  if (!trial.over()) {
    pool_.terminate(trial.states.settings);
    return !trial.states.finished() && trial.states.error.empty();
  }
  state_.states = trial.states;
  trial.main.tally.caveats.merge(std::set(state_.main.tally.caveats));
  if (trial.main.finished()) state_.main.tally = trial.main.tally;
  return false;
}

// Each round is a search of its own. The counts stay those of the first, which do not depend on the time.
void Check::deepen(const Stop& stop) {
  TestState deeper{.main = {state_.main.settings, state_.main.facts}};
  SearchState& round = deeper.main;
  round.settings.graphsFile.clear();
  Tally& tally = state_.main.tally;
  while (!tally.deepening.empty() && state_.witnesses.empty() && tally.limits.empty() && !stop.due()) {
    balancer_.abandon();
    round.facts.merge(tally.deepening);
    round.begun = false;
    deeper.unbounded = {};
    Balancer balancer(pool_, deeper, {.enabled = false, .facts = round.facts, .remembersStates = false},
                      balancer_.slots());
    while (!deeper.over() && !stop.due())
      round.begun ? balancer.advance(stop) : begin(pool_, deeper, {}, stop);
    balancer.abandon();
    state_.witnesses = deeper.witnesses;
    tally.merge(
        {.goals = round.tally.goals, .caveats = round.tally.caveats, .orderSites = round.tally.orderSites});
    tally.deepening.clear();
    if (!round.finished() || !round.tally.limits.empty()) return;
    tally.assumptions = round.tally.assumptions;
    tally.deepening = round.tally.deepening;
  }
}

void Check::confirmWitnesses(const Stop& pause) {
  const double started = now();
  for (; confirmed_ < state_.witnesses.size(); ++confirmed_) {
    if (const Finding& finding = state_.witnesses[confirmed_].finding; !options_.confirms) {
      violations_.push_back({.kind = finding.kind, .where = finding.where});
      continue;
    }
    const auto waiting = static_cast<double>(state_.witnesses.size() - confirmed_);
    const Confirmation confirmation{options_.assignment.test, options_.minimiseSeconds,
                                    proofStop(pause, waiting), options_.stop.delayedBy(kGraceSeconds),
                                    options_.announce};
    noteError([&] { violations_.push_back(confirm(pool_, state_.witnesses[confirmed_], confirmation)); });
  }
  secondsConfirming_ += now() - started;
}

void Check::addAuxiliaryResults(TestResult& result) const {
  Tally others = state_.sampler.tally;
  result.samples = others.executions;
  others.merge(state_.covered);
  result.tally.caveats.merge(others.caveats);
  result.tally.orderSites.merge(others.orderSites);
  if (state_.over()) return;
  if (state_.covered.executions > 0) result.coveredPreemptions = state_.coveredPreemptions;
  result.tally.merge({.goals = others.goals,
                      .assumptions = state_.covered.assumptions,
                      .metWeakReads = others.metWeakReads,
                      .metSpuriousEvents = others.metSpuriousEvents});
  for (const SearchState* search : {&state_.sampler, &state_.bounded}) {
    if (result.error.empty()) result.error = search->error;
    result.tally.merge({.limits = search->tally.limits});
  }
}

void Check::addStateSearch(TestResult& result) const {
  const SearchState& states = state_.states;
  const bool foundFirst = state_.endedByFinding() && state_.witnesses.front().byStates;
  if (foundFirst || (states.finished() && states.tally.limits.empty())) {
    result.settings.reduction = Reduction::States;
    if (foundFirst)
      result.tally.merge({.executions = states.tally.executions, .caveats = states.tally.caveats});
  } else if (states.finished() && (options_.portfolio.statesFirst || !state_.over())) {
    result.handOver = *states.tally.limits.begin();
  } else if (!states.error.empty() && !state_.over()) {
    result.handOver = "The state search stopped with an error: " + states.error;
  }
  if (states.begun) result.tally.states = states.tally.states;
  result.stateSearchEndedRun = states.tally.executions > 0;
}

TestResult Check::result() const {
  TestResult result{.name = options_.assignment.test,
                    .settings = state_.main.settings,
                    .tally = state_.main.tally,
                    .seconds = state_.seconds + secondsConfirming_,
                    .error = error_,
                    .violations = violations_,
                    .workers = balancer_.slotsUsed(),
                    .coordinatorSeconds = processSeconds_};
  if (hasSharedFiles_) {
    result.tally.assumptions.insert(
        "Several workers had been running when the test first changed a file that it depends on, so that may "
        "not have been put back. Restore it, and use --workers 1.");
  }
  addAuxiliaryResults(result);
  addStateSearch(result);
  if (state_.over() || !result.error.empty()) return result;
  if (budgetLeft() <= 0) {
    result.spentBudget = options_.portfolio.budget;
  } else {
    result.tally.limits.insert(options_.stop.reason());
  }
  result.estimatedExecutions = balancer_.estimatedExecutions();
  result.branchPoints = balancer_.branchPoints();
  result.savings = balancer_.savings();
  return result;
}

// The worker that lists them saves the start of one that probes.
std::vector<std::string> listTests(Pool& pool, const Stop& stop, const Settings& settings) {
  if (pool.isLocal()) {
    pool.assign({{}, settings});
    auto tests = pool.askEach(1, 2, request::List{true}, stop).front().take<reply::Tests>();
    if (!tests.names.empty()) return std::move(tests.names);
  }
  pool.assign({});
  return pool.ask<reply::Tests>(request::List(), stop).names;
}

}  // namespace heddle
