#include "reductions/states/exploration.hpp"

#include <algorithm>

#include "reductions/strategies/interleaving.hpp"

namespace heddle::states {
namespace {

/// A transition ends in a state after about this many events, so that an eager loop comes back to one.
constexpr std::size_t kLongTransition = 256;
/// In transitions. A longer lap costs its states once for each view.
constexpr std::size_t kLongestLap = 64;
/// The warm-up ends after this many runs in a row that find nothing, or this many events in all.
constexpr std::uint64_t kQuietRuns = 40;
constexpr EventId kWarmUpEvents = 200'000;
constexpr std::uint64_t kWarmUpWork = 5'000'000;
constexpr EventId kLongestWarmUpRun = 5'000;

bool isRunnable(const Execution& execution, const ThreadView& thread) {
  return execution.canRun(thread) && thread.pending->kind != OpKind::Exit;
}

}  // namespace

Exploration::Exploration(Execution& execution, Contention& contention, Staleness staleness, bool isExact)
    : execution_(execution),
      contention_(contention),
      subsumes_(!isExact && execution.uses(Pruning::Subsumption)),
      views_(execution, std::move(staleness)),
      stepper_(execution, graph_, contention, views_,
               !isExact && views_.empty() && execution.uses(Pruning::CommutingUpdates)) {}

void Exploration::checkConsistency() {
  if (!views_.empty() && !isConsistent(execution_))
    throw HandOver{"the test relies on more of the memory model than release and acquire"};
}

void Exploration::throwIfFaulty(Results& results) {
  if (program_.faults().empty()) return;
  checkConsistency();
  results.takeFaults();
  throw HandOver{"it ends at the first violation"};
}

void Exploration::checkAssumptions(Results& results) {
  throwIfFaulty(results);
  if (program_.view().cooperative) throw HandOver{"the test has a schedule of its own"};
  if (execution_.size() >= execution_.settings().maxSteps)
    throw HandOver{"an execution reached --max-steps without coming back to a state"};
  if (execution_.sawRule() != hasRules_) throw StartAgain{};
  if (!program_.view().goals.empty() && (program_.status().dropped || !views_.empty()))
    throw HandOver{"a goal may have been met in an execution that does not count"};
}

void Exploration::warmUp(Results& results) {
  std::uint64_t random = 0;
  const auto below = [&](std::size_t bound) { return (random = mix(random, 1)) % bound; };
  EventId events = 0;
  const std::uint64_t quietRuns = isEager_ ? std::min(kQuietRuns, execution_.settings().iterations) : 0;
  const std::uint64_t workLimit = program_.view().work() + kWarmUpWork;
  for (std::uint64_t quiet = 0;
       quiet < quietRuns && events < kWarmUpEvents && program_.view().work() < workLimit;
       events += execution_.size()) {
    const std::size_t known = contention_.size();
    const std::uint64_t accessLimit = program_.view().plainAccesses + kWarmUpWork;
    const std::size_t meanTurn = std::size_t{1} << below(6);
    stepper_.reset();
    checkAssumptions(results);
    for (Site site = 0; execution_.size() < kLongestWarmUpRun && !program_.status().dropped;) {
      const ThreadView* thread = &execution_.current();
      const bool continues = execution_.midStep() && execution_.canRun(*thread);
      if (!continues && (!isRunnable(execution_, *thread) || below(meanTurn) == 0)) {
        std::size_t runnable = 0;
        for (const ThreadView* other : execution_.threads()) {
          if (isRunnable(execution_, *other) && below(++runnable) == 0) thread = other;
        }
        if (runnable == 0) break;
      }
      if (!continues) site = stepper_.siteOf(*thread);
      std::vector<Decision> moves;
      stepper_.addMoves(*thread, moves);
      stepper_.run(moves[below(3) == 0 ? below(moves.size()) : 0], site);
      checkAssumptions(results);
      if (program_.view().plainAccesses > accessLimit)
        throw HandOver{"a run makes too many accesses to record"};
    }
    if (execution_.size() >= kLongestWarmUpRun && program_.hasLockCycle())
      throw HandOver{"a thread goes on and on beside a cycle of locks"};
    quiet = contention_.size() == known ? quiet + 1 : 0;
  }
}

// An eager step that has only one move goes first, since it needs no state.
Exploration::Choice Exploration::choose(Site stepSite) {
  Choice choice{.first = moves_.size()};
  if (execution_.midStep() && execution_.canRun(execution_.current())) {
    stepper_.addMoves(execution_.current(), moves_);
    return {.first = choice.first, .eagerSite = stepSite, .isMidStep = true};
  }
  const auto threads = execution_.threads();
  const ThreadView* branching = nullptr;
  std::size_t index = execution_.current().id;
  for (std::size_t left = isEager_ ? threads.size() : 0; left > 0; --left, ++index) {
    const ThreadView& thread = *threads[index < threads.size() ? index : index - threads.size()];
    if (!isRunnable(execution_, thread)) continue;
    const Site site = stepper_.siteOf(thread);
    if (contention_.contains(site)) continue;
    stepper_.addMoves(thread, moves_);
    if (moves_.size() == choice.first + 1) return {.first = choice.first, .eagerSite = site};
    moves_.resize(choice.first);
    if (branching == nullptr) branching = &thread;
  }
  if (branching != nullptr) {
    stepper_.addMoves(*branching, moves_);
    return {.first = choice.first, .eagerSite = stepper_.siteOf(*branching)};
  }
  for (const ThreadView* thread : threads) {
    if (isRunnable(execution_, *thread)) stepper_.addMoves(*thread, moves_);
  }
  choice.isFull = moves_.size() != choice.first;
  if (!choice.isFull) addExits();
  return choice;
}

void Exploration::addExits() {
  forEachExitingThread(execution_, [&](const ThreadView& thread) { stepper_.addMoves(thread, moves_); });
}

void Exploration::requireFingerprint() const {
  if (const char* what = program_.stateOutsideFingerprint()) throw HandOver{std::string("the test ") + what};
}

Fingerprint Exploration::programFingerprint(const Choice& choice) {
  requireFingerprint();
  Fingerprint print = program_.fingerprint();
  if (choice.isMidStep) print.add(execution_.current().id).add(choice.eagerSite);
  return print;
}

// Where only the newest message is kept, an update adds to what that releases, and a store may take from it.
bool Exploration::makesMessage(const Label& label) const {
  return label.writes && !label.isSilent &&
         (!label.reads() || views_.covered().readers.contains(label.location));
}

std::optional<StateId> Exploration::findLapStart(const Fingerprint& program, bool followsMessage) const {
  const std::size_t oldest = stack_.size() - std::min(stack_.size(), kLongestLap);
  for (std::size_t index = stack_.size(); !followsMessage && index-- > oldest;) {
    if (stack_[index].program == program) return stack_[index].state;
    followsMessage = stack_[index].followsMessage;
  }
  return std::nullopt;
}

std::optional<StateId> Exploration::findSubsuming(const Fingerprint& print, std::uint32_t spurious) {
  for (std::uint32_t fewer = 0; subsumes_ && fewer < spurious; ++fewer) {
    if (const auto known = graph_.find(Fingerprint(print).add(fewer))) {
      execution_.countUse(Pruning::Subsumption);
      return known;
    }
  }
  return std::nullopt;
}

StateId Exploration::arrive(Edge back, const Choice& choice, std::uint32_t spuriousBefore, Results& results) {
  const Fingerprint program = programFingerprint(choice);
  Fingerprint print = program;
  bool followsMessage = true;
  if (!views_.empty()) {
    followsMessage = !subsumes_ || std::ranges::any_of(labels_, [&](LabelId id) {
      return makesMessage(graph_.labels()[id]);
    });
    if (const std::optional<StateId> start = findLapStart(program, followsMessage)) {
      execution_.countUse(Pruning::Subsumption);
      moves_.resize(choice.first);
      return *start;
    }
    if (!views_.addTo(print)) throw HandOver{"a thread may read any of too many old values"};
  }
  const std::uint32_t spurious = execution_.graph().spuriousEvents();
  const std::optional<StateId> subsuming = findSubsuming(print, spurious);
  const auto [state, isNew] =
      subsuming ? std::pair(*subsuming, false) : graph_.insert(Fingerprint(print).add(spurious), back);
  if (!isNew) {
    execution_.countUse(Pruning::States);
  } else if (subsumes_ && spurious > spuriousBefore) {
    deferred_.push_back({state, spurious, print});
  } else {
    ++results.progress.tally.states;
    open(state, choice, program, followsMessage);
    return state;
  }
  moves_.resize(choice.first);
  return state;
}

void Exploration::open(StateId state, const Choice& choice, const Fingerprint& program, bool followsMessage) {
  if (graph_[state].isLast) {
    const std::size_t before = moves_.size();
    addExits();
    if (moves_.size() == before) moves_.push_back({.thread = kNoThread});
  }
  const auto moves = static_cast<std::uint32_t>(moves_.size() - choice.first);
  graph_.allocateEdges(state, moves);
  graph_[state].isFull = choice.isFull;
  graph_[state].awaitsWaking = std::ranges::any_of(execution_.threads(), [&](const ThreadView* thread) {
    return sleepsWithDeadline(*thread) && !execution_.canRun(*thread);
  });
  stack_.push_back({state, execution_.size(), choice, program, followsMessage});
}

Edge Exploration::endAt(StateId end) {
  stepper_.addProbes(labels_);
  return {end, graph_.intern(labels_)};
}

Edge Exploration::finish(Results& results) {
  if (program_.status().futile) requireFingerprint();
  const Ending ending = execution_.ending();
  if (ending == Ending::Deadlock) checkConsistency();
  results.finish();
  if (ending == Ending::Deadlock) throw HandOver{"it ends at the first violation"};
  if (ending == Ending::Dropped) return endAt(StateGraph::kDropped);
  return endAt(ending == Ending::Blocked ? StateGraph::kBlocked : StateGraph::kEnd);
}

Edge Exploration::runTransition(StateId from, Decision decision, Site eagerSite, Results& results) {
  labels_.clear();
  const std::uint32_t spuriousBefore = execution_.graph().spuriousEvents();
  if (decision.thread == kNoThread) return endAt(StateGraph::kBlocked);
  for (;;) {
    labels_.push_back(stepper_.runAndLabel(decision, eagerSite));
    checkAssumptions(results);
    // No other thread may follow a step that a false `assume` ends, so they all have to be tried before it.
    if (program_.status().dropped) contention_.add(eagerSite);
    if (program_.status().dropped || program_.status().exited) return finish(results);
    const Choice choice = choose(eagerSite);
    if (moves_.size() == choice.first) return finish(results);
    if (moves_.size() == choice.first + 1 && !choice.isFull && labels_.size() < kLongTransition) {
      decision = moves_.back();
      moves_.pop_back();
      eagerSite = choice.eagerSite;
      if (!choice.isMidStep && eagerSite != 0) execution_.countUse(Pruning::EagerSteps);
      continue;
    }
    const TransitionId transition = graph_.intern(labels_);
    return {arrive({from, transition}, choice, spuriousBefore, results), transition};
  }
}

// States are numbered in the order of the search, so neighbours in it share most of their paths.
void Exploration::reopen(std::vector<StateId> states) {
  open_ = std::move(states);
  std::ranges::sort(open_, std::greater{});
  open_.erase(std::unique(open_.begin(), open_.end()), open_.end());
}

void Exploration::openNext(Results& results) {
  if (open_.empty()) {
    const Deferred next = deferred_.front();
    deferred_.pop_front();
    if (const auto subsuming = findSubsuming(next.print, next.spurious)) {
      graph_.allocateEdges(next.state, 1);
      graph_.edge(next.state, 0).target = *subsuming;
      graph_[next.state].awaitsWaking = graph_[*subsuming].awaitsWaking;
      return;
    }
    ++results.progress.tally.states;
    open_.push_back(next.state);
  }
  const StateId state = open_.back();
  open_.pop_back();
  const Site site = stepper_.goTo(state);
  checkAssumptions(results);
  const Choice choice = program_.status().exited ? Choice{} : choose(site);
  if (moves_.empty()) throw HandOver{"the test has only one thread"};
  open(state, choice, views_.empty() ? Fingerprint{} : programFingerprint(choice), true);
}

bool Exploration::run(Results& results, StateId pauseAt) {
  const ScopedObserver observer(program_, &stepper_);
  stepper_.reset();
  if (graph_.size() == StateGraph::kRoot) open_ = {graph_.insert({}, {}).first};
  if (!stack_.empty()) stepper_.goTo(stack_.back().state);
  while (!stack_.empty() || !open_.empty() || !deferred_.empty()) {
    if (results.wantsAnswer() || graph_.size() >= pauseAt) return false;
    if (graph_.bytes() > allowedBytes_ / 2) throw HandOver{"its states have filled --memory"};
    if (stack_.empty()) {
      openNext(results);
      continue;
    }
    Frame& frame = stack_.back();
    const Frame from = frame;
    if (from.taken == graph_[from.state].edges) {
      moves_.resize(from.choice.first);
      stack_.pop_back();
      continue;
    }
    execution_.returnTo(from.size);
    stepper_.noteReturn(from.size);
    if (++frame.taken < graph_[from.state].edges) stepper_.checkpoint();
    const Edge edge =
        runTransition(from.state, moves_[from.choice.first + from.taken], from.choice.eagerSite, results);
    graph_.edge(from.state, from.taken) = edge;
  }
  // The last transition may have been the first to do something that earlier states have left out.
  stepper_.reset();
  requireFingerprint();
  return true;
}

}  // namespace heddle::states
