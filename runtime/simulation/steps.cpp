#include "runtime/simulation/steps.hpp"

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
    case StepKind::Crash: return crash(world, task.step.node, NodeState::Status::Crashed);
    case StepKind::Act: return act(world, task.object);
    case StepKind::Partition:
    case StepKind::Heal: world.cutOff = task.step.index; return noteSides(world);
    case StepKind::Resume: return;
  }
}

}  // namespace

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
  for (const Happening& happening : std::exchange(world.unobserved, {})) {
    Event event{happening.kind,   happening.step, happening.time,      {happening.node},
                {happening.peer}, happening.text, happening.where.line};
    for (const TraceObserver& observer : world.observers) {
      world.observerAt = observer.declaredAt;
      const Scope scope(world, kTraceObserver);
      observer.callback.type->invoke(observer.callback.address, &event);
    }
  }
}

}  // namespace heddle::simulation
