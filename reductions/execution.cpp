#include "reductions/execution.hpp"
#include "reductions/strategies/determinism.hpp"

#include <algorithm>

namespace heddle {
namespace {

/// Copying this much costs about as much as running one event again.
constexpr std::size_t kBytesPerEvent = 4096;
/// Each such amount of checkpoints spaces the next ones further, so their total grows as a square root.
constexpr std::size_t kCrowdedBytes = std::size_t{256} << 10;

}  // namespace

Execution::Execution(const Settings& settings, Program& program, SourceNames& names, bool rewinds)
    : settings_(settings), program_(program), names_(names) {
  useModel(settings.model);
  if (!rewinds) return;
  keepGoals();
  goalsAtBeginning_ = keptGoals_;
  program_.saveCheckpoint();
  checkpoints_.push_back(0);
  nextCheckpoint_ = 1;
}

void Execution::useModel(Model model) {
  modelName_ = model;
  model_ = makeMemoryModel(model);
}

std::uint32_t Execution::features() const {
  const auto bit = [](bool present, RunFeature feature) { return present ? feature : 0U; };
  return bit(view_.cooperative, kScheduler) | bit(settings_.races == Races::Explore, kRaceExploration) |
         bit(sawRule_, kRules) | bit(!view_.goals.empty(), kGoals) | bit(!stutters_.empty(), kStutters) |
         bit(status_.dropped, kDropped) | bit(!view_.faults.empty(), kFaults) |
         bit(symmetryUse_ != SymmetryUse::Unused, kSymmetryInUse) |
         bit(settings_.preemptions.has_value(), kPreemptionBound);
}

void Execution::useSymmetry(SymmetryUse use) {
  if (use == symmetryUse_) return;
  symmetryUse_ = use;
  view_.observer = use == SymmetryUse::Unused ? nullptr : &symmetry_;
}

void Execution::splitLocations(const std::vector<SplitLocation>& split) {
  splitting_ = 0;
  for (const SplitLocation& location : split) splitting_ |= bitOf(location.pruning);
  program_.splitLocations(split);
}

void Execution::checkRulesAtEachStep(bool checks) {
  if (!checkpoints_.empty()) restart();
  checksRules_ = checks;
  splitsSteps_ = false;
}

void Execution::checkpoint() {
  if (status_.openFiles != 0 || checkpoints_.back() == size()) return;
  const std::size_t bytes = program_.saveCheckpoint();
  checkpoints_.push_back(size());
  const std::size_t spacing = (1 + bytes / kBytesPerEvent) * (1 + program_.checkpointBytes() / kCrowdedBytes);
  checkpointSpacing_ = static_cast<EventId>(std::min<std::size_t>(spacing, 1 << 30));
  nextCheckpoint_ = size() + checkpointSpacing_;
}

bool Execution::addEvent(ThreadView& thread, const Pending& pending, const Decision& decision) {
  Graph& graph = trail_.graph;
  const Operation& operation = *pending.operation;
  if ((decision.flags & Decision::kDeferral) != 0) [[unlikely]]
    return addDeferral(decision), false;
  if (size() >= nextCheckpoint_ && operation.kind <= OpKind::Choose && !view_.findsLoopsByStates &&
      checkpointCredits_.spend(size()))
    checkpoint();

  const Value value = valueAt(graph, pending, decision.source);
  const Outcome outcome = operation.outcome(value, decision.variant);
  if (outcome.effect == Effect::Blocks) [[unlikely]]
    throwNondeterministic(decision);
  graph.add(pending, decision, outcome);
  const EventId id = size();
  if (id == trail_.details.capacity()) trail_.details.reserve(std::size_t{2} * id);
  trail_.details[id] = {&thread,           value, outcome.written, operation.action, operation.continuesStep,
                        operation.blocking};
  if (settings_.patience && operation.isExpiry()) [[unlikely]]
    followStandstill();
  view_.performed = {value, decision.variant, outcome};
  view_.causalPast = graph.porf(id).words();
  if (symmetryUse_ != SymmetryUse::Unused) [[unlikely]] {
    symmetry_.forgetAccessesFrom(id);
    if (symmetryUse_ == SymmetryUse::Surveyed) {
      trail_.surveyed.resize(id);
      trail_.surveyed.push_back(
          {.site = program_.callerOf(thread),
           .party = program_.partyOfArrival(thread),
           .commutes = operation.adds && program_.discardsResult(thread),
           .onlyTestsForOne = operation.adds && program_.onlyTestsForOne(thread),
           .isBlind = mayBeBlind(graph, thread.id, operation) && program_.discardsResult(thread)});
    }
  }
  if (operation.action == Action::CompareExchange && outcome.effect == Effect::Reads &&
      !writeBounds_.bounds.empty()) [[unlikely]]
    trail_.details[id].failsForGood = failsForGood(thread, decision);
  accessesBeforeStep_ = view_.plainAccesses;
  sawRule_ |= operation.action == Action::BeginRule;
  // No real execution has such a step. Its code could race with, and so stop, a thread whose writes are
  // needed.
  if ((status_.dropped || !view_.faults.empty()) && followsStoppedStep(id)) [[unlikely]]
    return program_.stop(thread, id, !graph[id].notMoMaximal), false;
  return true;
}

bool Execution::failsForGood(const ThreadView& thread, const Decision& decision) const {
  const auto overwritten = trail_.graph.writes(thread.location).first(decision.source);
  return writeBounds_.boundOf(thread.location, program_).hasDistinctValues &&
         std::ranges::count(overwritten, thread.pending->expected, &Write::value) != 0 &&
         program_.discardsResult(thread);
}

void Execution::finishEvent(const ThreadView& thread) {
  trail_.details[size()].touchesPlainMemory = view_.plainAccesses != accessesBeforeStep_;
  if (symmetryUse_ != SymmetryUse::Unused) symmetry_.noteEvent(thread);

  if (thread.repeat.since != kNoVisit && thread.status == Status::Ready && !view_.findsLoopsByStates)
    stutters_.judge(thread);
  if (checksRules_ && status_.rules != nullptr && thread.status != Status::Stopped && !midStep() &&
      !status_.exited) {
    program_.checkRules(size());
  }
  throwIfRefused();
  if (expiresWaits_) [[unlikely]]
    expireAtStandstill();
}

void Execution::checkRules() {
  if (status_.rules != nullptr) program_.checkRules(size());
  throwIfRefused();
}

void Execution::throwRefusal() { throw Uncheckable(*view_.refusal, names_.userLine(view_.refusal->stack)); }

bool Execution::followsStoppedStep(EventId event, EventId except) const {
  return std::ranges::any_of(threads(), [&](const ThreadView* thread) {
    if (thread->status != Status::Stopped || thread->epoch == except) return false;
    EventId begin = thread->epoch;
    while (trail_.details[begin].continuesStep && !trail_.details[begin].blocking)
      begin = trail_.graph[begin].previous;
    return trail_.graph.contains(trail_.graph.porf(event), begin);
  });
}

bool Execution::seesHalfAStep(EventId event) const {
  const Graph& graph = trail_.graph;
  for (EventId id = event + 1; splitsSteps_ && id <= size(); ++id) {
    if (trail_.details[id].continuesStep && graph[id].previous < event) return true;
  }
  return std::ranges::any_of(threads(), [&](const ThreadView* thread) {
    return thread->status == Status::Stopped && thread->epoch < event;
  });
}

void Execution::keepGoals() {
  for (const auto& [goal, met] : view_.goals) {
    if (met) keptGoals_.insert(goal);
  }
}

// The next run has to pass such a goal again, so it can't resume from a checkpoint.
void Execution::takeBackGoals() {
  bool changed = false;
  for (auto& [goal, met] : view_.goals) changed |= !keptGoals_.contains(goal) && std::exchange(met, false);
  if (changed) restart();
}

void Execution::forgetGoals() {
  keptGoals_ = goalsAtBeginning_;
  takeBackGoals();
}

void Execution::addDeferral(const Decision& decision) {
  static constexpr Operation kNothing;
  trail_.graph.add({.thread = decision.thread, .operation = &kNothing}, decision, {});
  if (size() == trail_.details.capacity()) trail_.details.reserve(std::size_t{2} * size());
  trail_.details[size()] = {.thread = &program_.thread(decision.thread), .action = Action::Internal};
}

void Execution::restore(std::size_t index) {
  checkpoints_.resize(index + 1);
  program_.restoreCheckpoint(index);
  trail_.graph.truncate(checkpoints_.back());
  stutters_.truncate(size());
  nextCheckpoint_ = size() + (index == 0 ? 1 : checkpointSpacing_);
  // The step that voided a fault may end differently next time.
  takenFaults_ = std::min({takenFaults_, view_.faults.size(), std::exchange(firstPassedOver_, SIZE_MAX)});
}

void Execution::returnTo(EventId target) {
  if (target >= size()) return;
  std::size_t index = checkpoints_.size() - 1;
  while (checkpoints_[index] > target) --index;
  EventId choice = target;
  while (choice > checkpoints_[index] && trail_.graph[choice + 1].kind > OpKind::Choose) --choice;
  const EventId earlier = checkpoints_[index - (index != 0 && checkpoints_[index] == choice ? 1 : 0)];
  checkpointCredits_.earn(choice, choice - earlier, checkpointSpacing_);
  rerun_.clear();
  for (EventId id = checkpoints_[index] + 1; id <= target; ++id) rerun_.push_back(trail_.graph[id].decision);
  restore(index);
  const bool expires = std::exchange(expiresWaits_, false);
  for (const Decision& decision : rerun_) run(decision);
  expiresWaits_ = expires;
  if (expires) expireAtStandstill();
}

void Execution::restart() {
  restore(0);
  expiresWaits_ = settings_.patience.has_value();
  takenFaults_ = 0;
}

void Execution::runAside(const std::function<void()>& runs) {
  Plan present;
  for (EventId id = 1; id <= size(); ++id) present.push_back(trail_.graph[id].decision);
  const bool checksRules = checksRules_;
  const SymmetryUse symmetry = symmetryUse_;
  useSymmetry(SymmetryUse::Unused);
  checkRulesAtEachStep(true);
  {
    const ScopedObserver unobserved(program_, nullptr);
    runs();
  }
  checkRulesAtEachStep(checksRules);
  useSymmetry(symmetry);
  for (const Decision& decision : present) run(decision);
}

// One that is stopped at its end follows another, which has not ended.
bool Execution::findStoppedThread() const {
  for (const ThreadView* thread : remainingThreads()) {
    if (thread->status == Status::Stopped) return true;
  }
  return false;
}

const Fault* Execution::takeNextFault() {
  while (takenFaults_ < view_.faults.size()) {
    const Fault& fault = view_.faults[takenFaults_++];
    const bool isVoid =
        fault.byRule ? seesHalfAStep(fault.event) : followsStoppedStep(fault.event, fault.event);
    const auto other = std::ranges::find_if(
        fault.remarks, [&](const Remark& remark) { return followsStoppedStep(remark.event, fault.event); });
    if (!isVoid && other == fault.remarks.end()) return &fault;
    if (!isVoid) clash_ = {fault.event, other->event};
    firstPassedOver_ = std::min(firstPassedOver_, takenFaults_ - 1);
  }
  return nullptr;
}

void Execution::throwNondeterministic(const Decision& decision) {
  throwDifference(*this, decision.thread, "an earlier run");
}

}  // namespace heddle
