#include "explorer/engine/execution.hpp"

#include <algorithm>

#include "explorer/engine/subject.hpp"

namespace heddle {
namespace {

/// Copying this much costs about as much as running one event again.
constexpr std::size_t kBytesPerEvent = 1024;
/// Each such amount of checkpoints spaces the next ones further, so their total grows as a square root.
constexpr std::size_t kCrowdedBytes = std::size_t{256} << 10;

}  // namespace

Execution::Execution(const Settings& settings, Scene& scene, bool rewinds)
    : settings_(settings), scene_(scene) {
  useModel(settings.model);
  if (!rewinds) return;
  saveCheckpoint();
  checkpoints_.push_back(0);
  nextCheckpoint_ = 1;
}

void Execution::useModel(Model model) {
  modelName_ = model;
  if (model == Model::Sc) model_ = makeSequentialConsistency();
  if (model == Model::Tso) model_ = makeTotalStoreOrder();
  if (model == Model::Rc11) model_ = makeRc11();
}

void Execution::useSymmetry(SymmetryUse use) {
  if (use == symmetryUse_) return;
  symmetryUse_ = use;
  machine.observer = use == SymmetryUse::Unused ? nullptr : &symmetry_;
}

void Execution::checkRulesAtEachStep(bool checks) {
  if (!checkpoints_.empty()) restart();
  checksRules_ = checks;
}

void Execution::checkpoint() {
  if (machine.program.openFiles != 0 || checkpoints_.back() == size()) return;
  const std::size_t bytes = saveCheckpoint();
  checkpoints_.push_back(size());
  const std::size_t spacing = (1 + bytes / kBytesPerEvent) * (1 + checkpointBytes() / kCrowdedBytes);
  checkpointSpacing_ = static_cast<EventId>(std::min<std::size_t>(spacing, 1 << 30));
  nextCheckpoint_ = size() + checkpointSpacing_;
}

void Execution::run(const Pending& pending, const Decision& decision) {
  Graph& graph = trail_.graph;
  const Operation& operation = *pending.operation;
  if (size() >= nextCheckpoint_ && operation.kind <= OpKind::Choose) checkpoint();

  Thread& thread = *machine.threads[pending.thread];
  const Value value = valueAt(graph, pending, decision.source);
  const Outcome outcome = operation.outcome(value, decision.variant);
  if (outcome.effect == Effect::Blocks) [[unlikely]]
    throwNondeterministic(decision);
  graph.add(pending, decision, outcome);
  const EventId id = size();
  if (id == trail_.details.size()) trail_.details.resize(2 * id);
  trail_.details[id] = {&thread,           value, outcome.written, operation.action, operation.continuesStep,
                        operation.blocking};
  machine.performed = {value, decision.variant, outcome};
  if (symmetryUse_ != SymmetryUse::Unused) symmetry_.forgetAccessesFrom(id);
  advance(thread, id, graph.happensBefore(id), !graph[id].overtaken, value);
  if (symmetryUse_ != SymmetryUse::Unused) symmetry_.noteEvent(thread);

  if (thread.repeat.since != kNoVisit && thread.status == Status::Ready) spins_.judge(thread);
  if (checksRules_ && machine.program.rules != nullptr && thread.status != Status::Stopped && !midStep() &&
      !machine.program.exited) {
    checkRules(id);
  }
  if (machine.refusal) [[unlikely]]
    scene_.throwIfRefused();
}

void Execution::restore(std::size_t index) {
  checkpoints_.resize(index + 1);
  restoreCheckpoint(index);
  trail_.graph.truncate(checkpoints_.back());
  spins_.truncate(size());
  nextCheckpoint_ = size() + (index == 0 ? 1 : checkpointSpacing_);
  takenFaults_ = std::min(takenFaults_, machine.faults.size());
}

void Execution::returnTo(EventId target) {
  if (target >= size()) return;
  std::size_t index = checkpoints_.size() - 1;
  while (checkpoints_[index] > target) --index;
  rerun_.clear();
  for (EventId id = checkpoints_[index] + 1; id <= target; ++id) rerun_.push_back(trail_.graph[id].decision);
  restore(index);
  for (const Decision& decision : rerun_) run(decision);
}

void Execution::restart() {
  restore(0);
  takenFaults_ = 0;
}

bool Execution::hasStoppedThread() {
  return std::ranges::any_of(threads(),
                             [](const Thread* thread) { return thread->status == Status::Stopped; });
}

const Fault* Execution::takeNextFault() {
  const Graph& graph = trail_.graph;
  while (takenFaults_ < machine.faults.size()) {
    const Fault& fault = machine.faults[takenFaults_++];
    const auto precedes = [&](EventId event) {
      return std::ranges::any_of(threads(), [&](const Thread* thread) {
        return thread->status == Status::Stopped && thread->epoch != fault.event &&
               graph.contains(graph.causal(event), thread->epoch);
      });
    };
    // The other side of a race is tainted too if it came after a stopped step.
    if (!precedes(fault.event) &&
        std::ranges::none_of(fault.remarks, [&](const Remark& remark) { return precedes(remark.event); })) {
      return &fault;
    }
  }
  return nullptr;
}

void Execution::throwNondeterministic(const Decision& decision) {
  std::string place;
  if (decision.thread < machine.program.threads &&
      machine.threads[decision.thread]->status == Status::Ready) {
    place = " (it is at " + shortLine(scene_.symbols().userLine(stackOf(*machine.threads[decision.thread]))) +
            ")";
  }
  throw Uncheckable("the test is not deterministic: on the same schedule, " + threadName(decision.thread) +
                    " did something else than before" + place +
                    ". It may depend on a file, uninitialised memory or state inside the C library");
}

}  // namespace heddle
