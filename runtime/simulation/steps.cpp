#include "runtime/simulation/steps.hpp"

#include <fmt/core.h>

#include "runtime/machine/fiber.hpp"
#include "runtime/simulation/network.hpp"
#include "runtime/simulation/nodes.hpp"
#include "runtime/simulation/objects.hpp"

namespace heddle::simulation {
namespace {

void act(World& world, Object action) {
  {
    const Scope scope(world, kTest);
    action.type->invoke(action.address, nullptr);
  }
  discard(world, action, kTest);
  world.ownership.adopt();
}

void takeStep(World& world) {
  const Task& task = world.current;
  switch (task.step.kind) {
    case StepKind::Start:
    case StepKind::Restart: return start(world, task.step.node);
    case StepKind::Deliver: return deliver(world, task);
    case StepKind::Fire: return fire(world);
    case StepKind::Crash: return crash(world, task.step.node, NodeStatus::Crashed);
    case StepKind::Act: return act(world, task.object);
    case StepKind::Partition:
    case StepKind::Heal: world.cutOff = task.step.index; return noteSides(world);
    case StepKind::Resume: return;
  }
}

}  // namespace

const Task* nextTask(const World& world) {
  const std::vector<Task>& tasks = world.queue.tasks();
  if (world.isTimed()) return !tasks.empty() && tasks[0].time <= world.until ? tasks.data() : nullptr;
  const Task* earliest = nullptr;
  for (const Task& task : tasks) {
    if (task.step.kind == StepKind::Start) return &task;
  }
  for (const Task& task : tasks) {
    if (task.step.kind == StepKind::Deliver) return &task;
    if (task.time <= world.until && (earliest == nullptr || earliest->isAfter(task))) earliest = &task;
  }
  return earliest;
}

std::vector<Step> dueSteps(const World& world) {
  std::vector<Step> steps;
  std::map<std::pair<int, int>, std::uint32_t> onLink;
  for (const Task& task : world.queue.tasks()) {
    Step step = task.step;
    const bool waitsForStart = step.isLocal() && world.nodes[step.node].status == NodeStatus::Starting;
    if (step.kind == StepKind::Deliver) {
      step.index = onLink[{step.from, step.node}]++;
      if (waitsForStart || (step.index > 0 && world.options.fifo)) continue;
    } else if (step.kind != StepKind::Start && (task.time > world.until || waitsForStart)) {
      continue;
    }
    if (std::ranges::count(steps, step) == 0) steps.push_back(step);
  }
  return steps;
}

std::string describeUnrest(const World& world) {
  // What is merely due may be waiting its turn. The last step is part of what keeps the run going.
  const Task& last = world.current;
  const std::string_view node = world.nameOf(last.step.node);
  std::string unrest = fmt::format("{} still takes steps", node);
  if (last.step.kind == StepKind::Deliver) {
    unrest = fmt::format("{} still receives {} from {}", node, last.object.type->name,
                         world.nameOf(last.step.from));
  } else if (last.step.kind == StepKind::Fire) {
    unrest = fmt::format("a timer of {} still fires", node);
  }
  const std::string moment =
      world.isTimed() ? fmt::format(", at {:.3f} s,", std::chrono::duration<double>(world.now).count()) : "";
  const bool stops = world.until != sim::forever;
  return fmt::format(
      "never goes quiet: after {} steps{} {}. {}, bound the protocol's retries, or raise --max-steps.",
      world.steps, moment, unrest, stops ? "Set an earlier stop time" : "Set a stop time");
}

void waitForHost(Wait reason) {
  const Operation operation{.action = Action::Simulate, .operand = static_cast<Value>(reason)};
  Thread* outside = std::exchange(running, machine.threads[0]);
  perform(operation);
  running = outside;
}

void runSteps(World& world, Duration until) {
  world.until = std::min(until, world.options.stop);
  world.bodyTop = addressOf(__builtin_frame_address(0));
  world.inRun = true;
  world.ownership.adopt();
  do {
    notifyObservers(world);
    waitForHost(Wait::ForStep);
    notifyObservers(world);
    takeStep(world);
  } while (world.current.step.kind != StepKind::Resume);
  world.inRun = false;
}

void notifyObservers(World& world) {
  if (world.unobserved.empty()) return;
  for (const TraceEvent& seen : std::exchange(world.unobserved, {})) {
    Event event{seen.kind, seen.step, seen.time, {seen.node}, {seen.peer}, seen.text, seen.where.line};
    for (const TraceObserver& observer : world.observers) {
      world.observerAt = observer.declaredAt;
      const Scope scope(world, kTraceObserver);
      observer.callback.type->invoke(observer.callback.address, &event);
    }
  }
}

}  // namespace heddle::simulation
