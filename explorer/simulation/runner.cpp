#include "explorer/simulation/runner.hpp"

#include <fmt/core.h>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/simulation/contexts.hpp"

namespace heddle::simulation {
namespace {

constexpr std::uint32_t kMaxOperationsInStep = 1'000'000;
constexpr std::size_t kMaxPartitionedNodes = 12;
constexpr EventId kNoOrdering = 0;

}  // namespace

Runner::Runner(Symboliser& symboliser) : symboliser_(symboliser), root_(rootThread()), declared_(world_.options) {
  machine.observer = &contextWatcher();
  machine.cooperative = machine.options.switchesExplicitly = false;
}

void Runner::begin(Mode mode, Director& director, bool recording) {
  if (std::exchange(hasCheckpoint_, true)) {
    restoreCheckpoint(0);
  } else {
    saveCheckpoint();
  }
  beginOnlyRun(mode, director, recording);
}

void Runner::beginOnlyRun(Mode mode, Director& director, bool recording) {
  world_.director = &director;
  world_.forcedMode = mode;
  world_.recording = recording;
  world_.begin(declared_);
  waitsInConstructor_ = true;
}

const Task* Runner::nextTask() const {
  const std::vector<Task>& tasks = world_.agenda.tasks();
  if (world_.isTimed()) return !tasks.empty() && tasks[0].time <= world_.until ? tasks.data() : nullptr;
  const Task* earliest = nullptr;
  for (const Task& task : tasks) {
    if (task.step.kind == StepKind::Start) return &task;
  }
  for (const Task& task : tasks) {
    if (task.step.kind == StepKind::Deliver) return &task;
    if (task.time <= world_.until && (earliest == nullptr || earliest->isAfter(task))) earliest = &task;
  }
  return earliest;
}

Step Runner::nextStep() const {
  const Task* task = nextTask();
  return task == nullptr ? Step() : task->step;
}

bool Runner::take(const Step& step) {
  const Task* task = nullptr;
  if (step.kind <= StepKind::Fire || step.kind == StepKind::Act) {
    task = world_.isTimed() ? nextTask() : world_.agenda.find(step);
    if (task == nullptr) return false;
  }
  if (hasEnded()) return false;
  perform(step, task);
  return true;
}

void Runner::takeNext() {
  const Task* task = nextTask();
  perform(task == nullptr ? Step() : task->step, task);
  checkRules();
}

void Runner::perform(const Step& step, const Task* task) {
  world_.current = task == nullptr ? Task{.step = step} : world_.agenda.take(*task);
  const StepKind kind = world_.current.step.kind;
  if (task != nullptr && (world_.isTimed() || kind == StepKind::Act)) {
    world_.now = world_.current.time;
  } else if (kind == StepKind::Resume && world_.until != sim::forever) {
    world_.now = std::max(world_.now, world_.until);
    for (NodeState& node : world_.nodes) node.clock = world_.now;
  }
  if (!std::exchange(waitsInConstructor_, false)) ++world_.steps;
  world_.choicesInStep = 0;
  const std::uint32_t hiddenChanges = root_.progress;
  resumeTest();
  if (root_.progress != hiddenChanges && kind != StepKind::Resume && !world_.isTimed()) {
    world_.assumptions.insert(
        "A step used the system's clock or random numbers, whose values were not explored. Use sim::now() "
        "and sim::between() instead.");
  }
}

// With `solo` set the core keeps no records for races, and does atomics and locks at once.
void Runner::resumeTest() {
  machine.performed = {};
  for (std::uint32_t operations = 0; operations < kMaxOperationsInStep; ++operations) {
    machine.solo = true;
    advance(root_, root_.epoch + 1, &kNoOrdering, true, machine.performed.read);
    machine.solo = true;
    symboliser_.throwIfRefused();
    if (hasEnded()) return;
    const Operation& operation = *root_.pending;
    if (operation.action == Action::Simulate && static_cast<Wait>(operation.operand) == Wait::ForStep) return;
    answer(operation);
  }
  throw Uncheckable("a step of the simulation never ends: it keeps choosing, yielding or waiting");
}

void Runner::answer(const Operation& operation) {
  Performed performed;
  if (operation.action == Action::Simulate) {
    checkRules();
  } else if (operation.action == Action::Choice) {
    const Draw draw{.node = std::max(world_.context.self, kTest), .last = operation.operand - 1};
    performed.variant = static_cast<std::uint32_t>(world_.director->draw(draw));
  } else if (operation.accessesMemory()) {
    performed.read = locationAt(root_.location).load();
    performed.outcome = operation.outcome(performed.read, 0);
  }
  if (operation.kind == OpKind::Spawn || performed.outcome.effect == Effect::Blocks) {
    const SourceLine where = symboliser_.symbols().userLine(stackOf(root_));
    throw Uncheckable(fmt::format("{}:{}: a simulation can't {}: each step runs alone, to its end",
                                  where.file, where.line,
                                  operation.kind == OpKind::Spawn ? "start a thread" : "block"));
  }
  machine.performed = performed;
}

void Runner::checkRules() {
  if (machine.program.rules == nullptr || hasEnded()) return;
  heddle::checkRules(root_.epoch);
  symboliser_.throwIfRefused();
}

Finding Runner::findingOf(const Fault& fault) const { return {fault.kind, symboliser_.lineOf(fault)}; }

std::string Runner::describeUnrest() const {
  // What is merely due may be waiting its turn. The last step is part of what keeps the run going.
  const Task& last = world_.current;
  const std::string_view node = world_.nameOf(last.step.node);
  std::string unrest = fmt::format("{} still takes steps", node);
  if (last.step.kind == StepKind::Deliver) {
    unrest = fmt::format("{} still receives {} from {}", node, last.object.type->name,
                         world_.nameOf(last.step.from));
  } else if (last.step.kind == StepKind::Fire) {
    unrest = fmt::format("a timer of {} still fires", node);
  }
  const std::string moment =
      world_.isTimed() ? fmt::format(", at {:.3f} s,", std::chrono::duration<double>(world_.now).count())
                       : "";
  const bool stops = world_.until != sim::forever;
  return fmt::format(
      "never goes quiet: after {} steps{} {}. {}, bound the protocol's retries, or raise --max-steps.",
      world_.steps, moment, unrest, stops ? "Set an earlier stop time" : "Set a stop time");
}

void report(Finding finding, const request::Explore& request, reply::Progress& progress) {
  const auto isSame = [&](const Finding& other) { return isSameFault(finding, other); };
  if (std::ranges::any_of(request.known, isSame) || std::ranges::any_of(progress.findings, isSame)) return;
  progress.findings.push_back(std::move(finding));
}

void spend(sim::Budget& left, StepKind kind) {
  if (kind == StepKind::Crash) --left.crashes;
  if (kind == StepKind::Restart) --left.restarts;
  if (kind == StepKind::Partition) --left.partitions;
}

bool affords(const sim::Budget& left, StepKind kind, std::uint32_t cutOff) {
  if (kind == StepKind::Crash) return left.crashes > 0;
  if (kind == StepKind::Restart) return left.restarts > 0;
  return kind == StepKind::Heal ? cutOff != 0 : cutOff == 0 && left.partitions > 0;
}

std::uint32_t partitionLimit(std::size_t nodes) {
  if (nodes <= kMaxPartitionedNodes) return 1U << nodes;
  throw Uncheckable(fmt::format("a budget of partitions allows at most {} nodes", kMaxPartitionedNodes));
}

}  // namespace heddle::simulation
