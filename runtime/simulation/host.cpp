// Drives the test through one run at a time, from the host's side.
#include <fmt/core.h>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/locations.hpp"
#include "runtime/simulation/contexts.hpp"
#include "runtime/simulation/fingerprint.hpp"
#include "runtime/simulation/steps.hpp"

namespace heddle::simulation {
namespace {

constexpr std::uint32_t kMaxOperationsInStep = 1'000'000;
constexpr EventId kNoOrdering = 0;

class Host final : public SimulationHost {
 public:
  explicit Host(SourceLines& lines) : lines_(lines), root_(rootThread()), declared_(world_.options) {
    machine.observer = &contextWatcher(false);
    machine.cooperative = machine.options.switchesExplicitly = false;
  }

  [[nodiscard]] const sim::Options& declared() const override { return declared_; }
  [[nodiscard]] bool hasFifoLinks() const override { return declared_.fifo; }
  [[nodiscard]] FaultBudget budget() const override {
    const sim::Budget& budget = declared_.budget;
    return {budget.drops, budget.duplicates, budget.crashes, budget.restarts, budget.partitions};
  }

  void begin(SimulationMode mode, Chooser& chooser) override {
    if (std::exchange(hasCheckpoint_, true)) {
      restoreCheckpoint(0);
    } else {
      saveCheckpoint();
    }
    beginOnlyRun(mode, chooser);
  }

  void beginOnlyRun(SimulationMode mode, Chooser& chooser) override {
    world_.chooser = &chooser;
    world_.forcedMode = mode == SimulationMode::Timed ? Mode::Timed : Mode::Exhaustive;
    world_.begin(declared_);
    waitsInConstructor_ = true;
  }

  void listen(Listener* listener) override {
    world_.listener = listener;
    machine.observer = &contextWatcher(listener != nullptr && listener->watchesMemory());
  }

  bool take(const Step& step) override {
    const Task* task = nullptr;
    if (step.isDue()) {
      task = world_.isTimed() ? nextTask(world_) : world_.queue.find(step);
      if (task == nullptr) return false;
    }
    if (!root_.live()) return false;
    scheduledBeforeStep_ = world_.scheduled;
    perform(step, task);
    return true;
  }

  void checkRules() override {
    if (machine.program.rules == nullptr || !root_.live()) return;
    heddle::checkRules(root_.epoch);
    stopIfRefused();
  }

  void runUpTo(std::uint64_t steps) override {
    while (root_.live() && (world_.steps < steps || waitsInConstructor_)) {
      const Task* task = nextTask(world_);
      perform(task == nullptr ? Step() : task->step, task);
      checkRules();
    }
  }

  [[nodiscard]] Step defaultStep() const override {
    const Task* task = nextTask(world_);
    return task == nullptr ? Step() : task->step;
  }

  [[nodiscard]] std::vector<Step> enabledSteps(const FaultBudget& left) const override {
    if (world_.isTimed()) return {defaultStep()};
    std::vector<Step> steps = dueSteps(world_);
    if (steps.empty()) steps.emplace_back();
    const auto canPlace = [&](StepKind kind) { return left.affords(kind, world_.cutOff); };
    for (int node = 0; node < nodes(); ++node) {
      const NodeStatus status = world_.nodes[node].status;
      if (status == NodeStatus::Running && canPlace(StepKind::Crash))
        steps.push_back({StepKind::Crash, node});
      if (status == NodeStatus::Crashed && canPlace(StepKind::Restart))
        steps.push_back({StepKind::Restart, node});
    }
    if (canPlace(StepKind::Heal)) steps.push_back({StepKind::Heal});
    for (std::uint32_t cutOff = 2; canPlace(StepKind::Partition) && cutOff < partitionLimit(nodes());
         cutOff += 2) {
      steps.push_back({.kind = StepKind::Partition, .index = cutOff});
    }
    return steps;
  }

  [[nodiscard]] Delivery deliveryOf(const Step& step) const override {
    if (world_.isTimed()) return {world_.queue.tasks().front().object.type->name};
    const Task& task = *world_.queue.find(step);
    const auto isElder = [&](const Task& other) {
      return other.step == task.step && other.order < task.order &&
             other.object.type->name == task.object.type->name;
    };
    return {task.object.type->name,
            static_cast<std::uint32_t>(std::ranges::count_if(world_.queue.tasks(), isElder))};
  }

  [[nodiscard]] Ending ending() const override {
    if (root_.live()) return Ending::GoesOn;
    if (machine.program.dropped) return Ending::Dropped;
    return root_.status == Status::Finished ? Ending::Finished : Ending::Failed;
  }

  [[nodiscard]] std::uint64_t steps() const override { return world_.steps; }
  [[nodiscard]] bool isTimed() const override { return world_.isTimed(); }
  [[nodiscard]] Duration now() const override { return world_.now; }
  [[nodiscard]] Step currentStep() const override { return world_.current.step; }
  [[nodiscard]] Backtrace stack() const override {
    return root_.stack.contains(addressOf(__builtin_frame_address(0))) ? captureStack() : stackOf(root_);
  }

  [[nodiscard]] std::size_t failures() const override { return machine.faults.size(); }
  [[nodiscard]] Failure failure(std::size_t index) const override { return failureOf(fault(index)); }
  [[nodiscard]] const Fault& fault(std::size_t index) const override { return machine.faults[index]; }
  [[nodiscard]] Failure failureOf(const Fault& fault) const override {
    return {fault.kind, fault.where.file.empty() ? lines_.userLine(fault.stack) : fault.where};
  }
  [[nodiscard]] const std::set<std::string_view>& assumptions() const override { return world_.assumptions; }

  [[nodiscard]] int nodes() const override { return static_cast<int>(world_.nodes.size()); }
  [[nodiscard]] std::string_view nameOf(int node) const override { return world_.nameOf(node); }
  [[nodiscard]] bool wasReadByRule(int node) const override { return world_.nodes[node].readByRule; }
  [[nodiscard]] std::optional<int> nodeOwning(std::uintptr_t address) override {
    const Owner owner = world_.ownership.ownerAt(address);
    return owner >= 0 ? std::optional(owner) : std::nullopt;
  }

  [[nodiscard]] bool isHistory(std::uintptr_t address) override {
    return world_.ownership.ownerAt(address) == kHistory;
  }
  [[nodiscard]] bool isInLiveBlock(Range range) override {
    const BlockIndex block = world_.ownership.blockAt(range.begin);
    return block != kNoBlock && heapBlocks[block].freedAt == 0 &&
           range.size() <= heapBlocks[block].range.end - range.begin;
  }

  [[nodiscard]] std::optional<TypedObject> objectOf(int node) const override {
    const NodeState& state = world_.nodes[node];
    if (!world_.exists || !state.isUp()) return std::nullopt;
    return TypedObject{state.object.begin, reinterpret_cast<std::uintptr_t>(state.witness)};
  }

  [[nodiscard]] std::vector<std::pair<std::uintptr_t, TypedObject>> historyVariables() const override {
    std::vector<std::pair<std::uintptr_t, TypedObject>> variables;
    for (const HistoryVariable& history : world_.histories)
      variables.push_back(
          {history.variable, {history.value, reinterpret_cast<std::uintptr_t>(history.witness)}});
    return variables;
  }

  Fingerprint fingerprintOfHistory() override { return simulation::fingerprintOfHistory(world_); }
  [[nodiscard]] bool stepWroteHistory() const override { return world_.stepWroteHistory; }

  NodeSnapshot snapshotOfNode(int node) override {
    NodeSnapshot snapshot{fingerprintOfNode(world_, node), world_.nodes[node].status};
    for (const Task& task : world_.queue.tasks()) {
      if (task.step.kind == StepKind::Fire && task.step.node == node)
        snapshot.timers.emplace_back(task.step.index, task.time.count());
    }
    std::ranges::sort(snapshot.timers);
    return snapshot;
  }

  TestSnapshot snapshotOfTest() override {
    const Task* action = world_.queue.find({StepKind::Act});
    return {fingerprintOfTest(world_), world_.until.count(), world_.cutOff,
            action != nullptr && action->time <= world_.until};
  }

  std::vector<MessageSnapshot> sentByLastStep() override {
    std::vector<MessageSnapshot> sent;
    for (const Task& task : world_.queue.tasks()) {
      if (task.step.kind == StepKind::Deliver && task.order > scheduledBeforeStep_)
        sent.push_back({fingerprintOfMessage(world_, task), task.step.from, task.step.node});
    }
    return sent;
  }

  [[nodiscard]] std::string describeUnrest() const override { return simulation::describeUnrest(world_); }
  void refuse(const std::string& reason) const override { giveUp(reason); }

 private:
  void perform(const Step& step, const Task* task) {
    world_.current = task == nullptr ? Task{.step = step} : world_.queue.take(*task);
    const StepKind kind = world_.current.step.kind;
    if (task != nullptr && (world_.isTimed() || kind == StepKind::Act)) {
      world_.now = world_.current.time;
    } else if (kind == StepKind::Resume && world_.until != sim::forever) {
      world_.now = std::max(world_.now, world_.until);
      for (NodeState& node : world_.nodes) node.clock = world_.now;
    }
    if (!std::exchange(waitsInConstructor_, false)) ++world_.steps;
    world_.choicesInStep = 0;
    world_.stepWroteHistory = false;
    const std::uint32_t hiddenChanges = root_.progress;
    resumeTest();
    if (root_.progress != hiddenChanges && kind != StepKind::Resume && !world_.isTimed()) {
      world_.assumptions.insert(
          "A step used the system's clock or random numbers, whose values were not explored. Use sim::now() "
          "and sim::between() instead.");
    }
  }

  // With `solo` set the machine keeps no records for races, and does atomics and locks at once.
  void resumeTest() {
    machine.performed = {};
    for (std::uint32_t operations = 0; operations < kMaxOperationsInStep; ++operations) {
      machine.solo = true;
      advance(root_, root_.epoch + 1, &kNoOrdering, true, machine.performed.read);
      machine.solo = true;
      stopIfRefused();
      if (!root_.live()) return;
      const Operation& operation = *root_.pending;
      if (operation.action == Action::Simulate && static_cast<Wait>(operation.operand) == Wait::ForStep)
        return;
      answer(operation);
    }
    giveUp("a step of the simulation never ends: it keeps choosing, yielding or waiting");
  }

  void answer(const Operation& operation) {
    Performed performed;
    if (operation.action == Action::Simulate) {
      checkRules();
    } else if (operation.action == Action::Choice) {
      const Draw draw{.node = std::max(world_.context.self, kTest), .last = operation.operand - 1};
      performed.variant = static_cast<std::uint32_t>(world_.chooser->draw(draw));
    } else if (operation.accessesMemory()) {
      performed.read = locationAt(root_.location).load();
      performed.outcome = operation.outcome(performed.read, 0);
    }
    if (operation.kind == OpKind::Spawn || performed.outcome.effect == Effect::Blocks) {
      refuseAt(stackOf(root_), fmt::format("a simulation can't {}: each step runs alone, to its end",
                                           operation.kind == OpKind::Spawn ? "start a thread" : "block"));
    }
    machine.performed = performed;
  }

  void stopIfRefused() const {
    if (machine.refusal) refuseAt(machine.refusal->stack, machine.refusal->message);
  }

  [[noreturn]] void refuseAt(const Backtrace& stack, const std::string& reason) const {
    const SourceLine where = lines_.userLine(stack);
    giveUp(where.file.empty() ? reason : fmt::format("{}:{}: {}", where.file, where.line, reason));
  }

  SourceLines& lines_;
  World& world_ = theWorld();
  Thread& root_;
  sim::Options declared_;
  bool hasCheckpoint_ = false;
  bool waitsInConstructor_ = true;
  std::uint64_t scheduledBeforeStep_ = 0;
};

}  // namespace

std::unique_ptr<SimulationHost> hostSimulation(SourceLines& lines) { return std::make_unique<Host>(lines); }

}  // namespace heddle::simulation
