#include "reductions/states/exploration.hpp"

#include <algorithm>

#include "reductions/states/diamonds.hpp"
#include "reductions/states/known_times.hpp"
#include "reductions/states/warm_up.hpp"
#include "reductions/strategies/interleaving.hpp"

namespace heddle::states {
namespace {

/// A transition ends in a state after about this many events, so that an eager loop comes back to one.
constexpr std::size_t kLongTransition = 256;
/// Between two looks at the graph's size.
constexpr std::uint32_t kStepsPerWeighing = 64;

}  // namespace

// The order of two additions decides who learns of what time.
Exploration::Exploration(Execution& execution, Contention& contention, Precision& precision, bool isShared)
    : execution_(execution),
      contention_(contention),
      precision_(precision),
      subsumes_(!precision.isExact && execution.uses(Pruning::Subsumption)),
      followsTime_(precision.followsTime),
      sharing_{.isPossible = isShared},
      views_(execution, precision.staleness),
      stepper_(execution, graph_, contention, views_,
               !precision.isExact && !followsTime_ && views_.empty() &&
                   execution.uses(Pruning::CommutingUpdates)) {
  backlog_.add({StateGraph::kRoot});
}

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
  if (program_.status().skippedTimeAt != 0) results.noteSkippedTime();
  usesFiles_ |= program_.status().openFiles != 0;
  if (program_.view().cooperative) throw HandOver{"the test has a schedule of its own"};
  if (execution_.size() >= execution_.settings().maxSteps)
    throw HandOver{"an execution reached --max-steps without coming back to a state"};
  if (execution_.sawRule() != hasRules_) throw StartAgain{};
  if (!program_.view().goals.empty() && (program_.status().dropped || !views_.empty()))
    throw HandOver{"a goal may have been met in an execution that does not count"};
}

void Exploration::warmUp(Results& results) {
  if (!isEager_) return;
  states::warmUp(execution_, stepper_, contention_, views_, [&] { checkAssumptions(results); });
  precision_.staleness = views_.covered();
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
  if (!followsTime_ && program_.hasClockMoved()) throw ClockMoved{};
}

void Exploration::watchForCounter() {
  if (followsTime_ || !precision_.counters->isSuspect(execution_.current(), stepper_.isInHelper())) return;
  if (stepper_.isInHelper()) throw Stepper::Discovery{};
  precision_.counters->examine(execution_.current());
}

Fingerprint Exploration::programFingerprint(const Choice& choice) {
  requireFingerprint();
  Fingerprint print = program_.fingerprint();
  // A frozen clock leaves no trace in a state, so the trials of other clocks would see only the first way to
  // it.
  if (const std::uint64_t past = precision_.approximates ? 0 : program_.timePast()) print.add(past);
  if (choice.isMidStep) print.add(execution_.current().id).add(choice.eagerSite);
  stepper_.throwIfDiscovery();
  return print;
}

// Where only the newest message is kept, an update adds to what that releases, and a store may take from it.
bool Exploration::makesMessage(const Label& label) const {
  return label.writes && !label.isSilent &&
         (!label.reads() || views_.covered().readers.contains(label.location));
}

std::optional<StateId> Exploration::findSubsuming(const Fingerprint& key, std::uint32_t spurious) {
  for (std::int64_t fewer = subsumes_ ? spurious : 0; fewer > 0; --fewer) {
    if (const auto known = graph_.find(StateGraph::withSpurious(key, -fewer))) {
      execution_.countUse(Pruning::Subsumption);
      return known;
    }
  }
  return std::nullopt;
}

StateId Exploration::arrive(Edge back, const Choice& choice, std::uint32_t spuriousBefore, Results& results) {
  watchForCounter();
  State state{.parent = back,
              .time = followsTime_ ? hashOfKnownTimes(execution_, views_) | 1 : 0,
              .spurious = execution_.graph().spuriousEvents()};
  const auto known = [&](StateId id, Pruning pruning) {
    execution_.countUse(pruning);
    if (followsTime_ && graph_[id].time != state.time) execution_.countUse(Pruning::Stutter);
    moves_.resize(choice.first);
    return id;
  };
  Laps::Stop stop{.program = programFingerprint(choice)};
  Fingerprint key = stop.program;
  if (!views_.empty()) {
    stop.followsMessage = !subsumes_ || std::ranges::any_of(labels_, [&](LabelId id) {
      return makesMessage(graph_.labels()[id]);
    });
    if (const auto start = laps_.startOfViews(stop.program, stop.followsMessage))
      return known(*start, Pruning::Subsumption);
    if (!views_.addTo(key)) throw HandOver{"a thread may read any of too many old values"};
  }
  key = StateGraph::withSpurious(key.add(execution_.graph().stalls()), state.spurious);
  if (followsTime_ && execution_.uses(Pruning::Stutter)) {
    if (const auto start = laps_.startOfTime(key)) return known(*start, Pruning::States);
  }
  key = StateGraph::withTime(key, state.time);
  if (const auto subsuming = findSubsuming(key, state.spurious)) return known(*subsuming, Pruning::States);
  const bool defers = subsumes_ && state.spurious > spuriousBefore;
  const auto [id, isNew] =
      graph_.insert(key, back.target, [&] { return describe(state, choice, !defers), state; });
  if (!isNew) return known(id, Pruning::States);
  if (defers) {
    moves_.resize(choice.first);
    backlog_.defer({.state = id, .isDeferred = true});
  } else {
    ++results.progress.tally.states;
    stop.state = id;
    push(stop, choice, 0);
  }
  return id;
}

void Exploration::describe(State& state, const Choice& choice, bool allocatesEdges) {
  if (allocatesEdges) graph_.allocateEdges(state, static_cast<std::uint32_t>(moves_.size() - choice.first));
  state.isFull = choice.isFull;
  state.awaitsWaking = std::ranges::any_of(execution_.threads(), [&](const ThreadView* thread) {
    return sleepsWithDeadline(*thread) && !execution_.canRun(*thread);
  });
}

void Exploration::push(const Laps::Stop& stop, const Choice& choice, std::uint32_t firstEdge) {
  const auto end = static_cast<std::uint32_t>(firstEdge + moves_.size() - choice.first);
  stack_.push_back(
      {stop.state, execution_.size(), choice.eagerSite, choice.first, firstEdge, firstEdge, end});
  laps_.push(stop);
}

Edge Exploration::endAt(StateId end) {
  stepper_.throwIfDiscovery();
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

Edge Exploration::runTransition(const Task& task, Results& results) {
  Decision decision = task.decision;
  Site eagerSite = task.eagerSite;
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
    return {arrive({task.state, transition}, choice, spuriousBefore, results), transition};
  }
}

void Exploration::reopen(std::vector<StateId> states) {
  const std::vector<std::uint32_t> places = graph_.preorder();
  std::ranges::sort(states, {}, [&](StateId state) { return places[state]; });
  states.erase(std::unique(states.begin(), states.end()), states.end());
  for (const StateId state : states) backlog_.add({state});
}

void Exploration::begin(const Task& task, Results& results) {
  if (const auto subsuming = task.isDeferred
                                 ? findSubsuming(graph_.keyOf(task.state), graph_[task.state].spurious)
                                 : std::nullopt) {
    graph_.allocateEdges(graph_[task.state], 1);
    graph_.setEdge(task.state, 0, {*subsuming});
    return;
  }
  const Site site = stepper_.goTo(task.state);
  checkAssumptions(results);
  laps_.startAt(task.state, followsTime_);
  if (task.edge != Task::kWholeState) {
    moves_.push_back(task.decision);
    return push({task.state}, {.eagerSite = task.eagerSite}, task.edge);
  }
  const Choice choice = program_.status().exited ? Choice{} : choose(site);
  if (moves_.empty()) throw HandOver{"the test has only one thread"};
  const Laps::Stop stop{task.state, views_.empty() ? Fingerprint{} : programFingerprint(choice)};
  if (graph_[task.state].isLast) {
    const std::size_t before = moves_.size();
    addExits();
    if (moves_.size() == before) moves_.push_back({.thread = kNoThread});
  }
  stepper_.throwIfDiscovery();
  describe(graph_[task.state], choice, true);
  results.progress.tally.states += task.isDeferred ? 1 : 0;
  push(stop, choice, 0);
}

Task Exploration::taskOf(const Frame& frame, std::uint32_t edge) const {
  return {frame.state, edge, moves_[frame.firstMove + edge - frame.firstEdge], frame.eagerSite};
}

// Each frame but the first was pushed by the last edge that the one below it has run.
std::optional<Edge> Exploration::closeDiamond() const {
  if (!closesDiamonds_ || stack_.size() < 2) return std::nullopt;
  const Frame& parent = stack_[stack_.size() - 2];
  if (parent.eagerSite != 0 || running_.eagerSite != 0) return std::nullopt;
  const Decision& wanted = running_.decision;
  for (std::uint32_t edge = parent.firstEdge; edge + 1 < parent.next; ++edge) {
    const Decision& move = moves_[parent.firstMove + edge - parent.firstEdge];
    if (move.thread == wanted.thread && move.source == wanted.source && move.variant == wanted.variant)
      return oppositeSide(graph_, graph_.edges(parent.state)[edge], graph_[running_.state].parent.transition);
  }
  return std::nullopt;
}

void Exploration::resume() {
  stepper_.reset();
  if (!stack_.empty()) stepper_.goTo(stack_.back().state);
}

bool Exploration::step(Results& results, bool isWorker) {
  for (; !stack_.empty() && stack_.back().next == stack_.back().end; stack_.pop_back()) {
    moves_.resize(stack_.back().firstMove);
    laps_.pop();
  }
  spentFrames_ = std::min(spentFrames_, stack_.size());
  if (isWorker && steps_++ % kStepsPerWeighing == 0 && graph_.bytes() + backlog_.bytes() > allowedBytes_ / 2)
    throw HandOver{"its states have filled --memory"};
  contention_.catchUp();
  if (stack_.empty()) {
    if (holdsTask_) backlog_.finish();
    const std::optional<Task> task = backlog_.take(isWorker);
    holdsTask_ = task.has_value();
    moves_.clear();
    if (task) begin(running_ = *task, results);
    results.isMidRun = true;
    return holdsTask_;
  }
  Frame& frame = stack_.back();
  running_ = taskOf(frame, frame.next++);
  if (const std::optional<Edge> known = closeDiamond()) {
    execution_.countUse(Pruning::Diamonds);
    results.isMidRun = true;
    graph_.setEdge(running_.state, running_.edge, *known);
    return true;
  }
  execution_.returnTo(frame.size);
  stepper_.noteReturn(frame.size);
  if (frame.next != frame.end) stepper_.checkpoint();
  const std::size_t depth = stack_.size();
  const Edge edge = runTransition(running_, results);
  results.isMidRun = stack_.size() > depth;
  graph_.setEdge(running_.state, running_.edge, edge);
  return true;
}

void Exploration::giveBackStep() { backlog_.addForWorker(running_); }

void Exploration::shareOldestEdge() {
  while (spentFrames_ < stack_.size() && stack_[spentFrames_].next == stack_[spentFrames_].end)
    ++spentFrames_;
  if (spentFrames_ + 1 >= stack_.size()) return;
  Frame& oldest = stack_[spentFrames_];
  backlog_.add(taskOf(oldest, --oldest.end));
}

// The newest go first, so that whoever takes them in turn has only to step back.
void Exploration::giveBackStack() {
  std::for_each(stack_.rbegin(), stack_.rend(), [&](const Frame& frame) {
    for (std::uint32_t edge = frame.next; edge != frame.end; ++edge) backlog_.add(taskOf(frame, edge));
  });
  if (holdsTask_) backlog_.finish();
  backlog_.giveBackClaims();
  forgetStack();
}

void Exploration::becomeHelper() {
  ++sharing_.forks;
  forgetStack();
  stepper_.forbidDiscoveries();
}

void Exploration::forgetStack() {
  stack_.clear();
  backlog_.forgetHeldTasks();
  holdsTask_ = false;
}

// The last transition may have been the first to do something that earlier states have left out.
void Exploration::finishGraph() {
  stepper_.reset();
  requireFingerprint();
}

void Exploration::share(bool shares) {
  if (shares) backlog_.makeRoom(graph_.makeRoom());
  sharing_.isActive = shares;
  contention_.share(shares);
}

}  // namespace heddle::states
