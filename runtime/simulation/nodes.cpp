#include "runtime/simulation/nodes.hpp"

#include <fmt/core.h>

#include "runtime/simulation/objects.hpp"

namespace heddle::simulation {
namespace {

void build(World& world, int node) {
  const NodeState& state = world.nodes[node];
  const Scope scope(world, node);
  state.factory.type->invoke(state.factory.address, pointerTo(state.object.begin));
}

}  // namespace

Id addNode(World& world, std::string_view name, const sim::detail::NodeClass& nodeClass, Object factory) {
  if (name.empty() || name == world.nameOf(kTest)) misuse(fmt::format("a node can't be named \"{}\"", name));
  if (std::ranges::find(world.nodes, name, &NodeState::name) != world.nodes.end()) {
    misuse(fmt::format("there is already a node named \"{}\"", name));
  }
  const int node = static_cast<int>(world.nodes.size());
  NodeState& state = world.nodes.emplace_back(NodeState{.name = std::string(name), .nodeClass = &nodeClass});
  state.factory = keep(world, factory, kFactory);
  {
    const Scope scope(world, Scope::AllocatingFor{node});
    state.object.begin = addressOf(allocate(nodeClass.size, nodeClass.alignment));
    state.object.end = state.object.begin + nodeClass.size;
    state.addedAt = saveTrace();
    state.witness = nodeClass.witness();
  }
  world.schedule({.time = world.now, .step = {StepKind::Start, node}});
  build(world, node);
  return {node};
}

void start(World& world, int node) {
  NodeState& state = world.nodes[node];
  if (world.isWatched()) world.record({state.isUp() ? Event::Started : Event::Restarted, node});
  if (!state.isUp()) {
    --world.nodesDown;
    state.status = NodeStatus::Starting;
    build(world, node);
  }
  state.status = NodeStatus::Running;
  const Scope scope(world, node);
  state.nodeClass->start(pointerTo(state.object.begin));
}

void crash(World& world, int node, NodeStatus status) {
  NodeState& state = world.nodes[node];
  if (!state.isUp()) {
    state.status = status;
    return;
  }
  if (world.isWatched()) world.record({Event::Crashed, node});
  world.ownership.adopt();
  world.queue.forget(node);
  for (const BlockIndex block : world.ownership.liveBlocks()) {
    const std::uintptr_t address = heapBlocks[block].range.begin;
    if (world.ownership.ownerOf(block) != node || address == state.object.begin) continue;
    const Scope scope(world, kTest);
    release(pointerTo(address));
  }
  fillBytes(pointerTo(state.object.begin), 0, state.object.size());
  state.status = status;
  state.timersSet = 0;
  ++world.nodesDown;
}

void restart(World& world, int node) {
  crash(world, node, NodeStatus::Down);
  start(world, node);
}

sim::Timer setTimer(World& world, int node, Span delay, bool repeats, Object callback) {
  const sim::Timer timer{++world.nodes[node].timersSet};
  world.schedule({.time = later(world.clockOf(node), drawDelay(world, node, delay)),
                  .step = {StepKind::Fire, node, kTest, timer.number},
                  .object = keep(world, callback, node),
                  .period = repeats ? delay : Span(Duration::zero())});
  return timer;
}

void cancel(World& world, int node, sim::Timer timer) {
  const Step step{StepKind::Fire, node, kTest, timer.number};
  if (world.current.step == step) {
    world.current.period = Duration::zero();
  } else if (const Task* task = world.queue.find(step)) {
    discard(world, world.queue.take(*task).object, node);
  }
}

void fire(World& world) {
  Task& task = world.current;
  const int node = task.step.node;
  world.nodes[node].clock = std::max(world.nodes[node].clock, task.time);
  if (world.isWatched()) world.record({.kind = Event::Fired, .node = node, .number = task.step.index});
  {
    const Scope scope(world, node);
    task.object.type->invoke(task.object.address, nullptr);
  }
  if (!task.repeats()) return discard(world, task.object, node);
  task.time = later(world.clockOf(node), drawDelay(world, node, task.period));
  world.schedule(task);
}

Duration drawDelay(const World& world, int node, Span span) {
  if (!world.isTimed() || span.least == span.most) return span.least;
  const auto last = static_cast<std::uint64_t>((span.most - span.least).count());
  return span.least + Duration(world.chooser->draw({Draw::Kind::Delay, node, last, span.least.count()}));
}

void dismantle(World& world) {
  for (int node = 0; node < std::ssize(world.nodes); ++node) {
    const NodeState& state = world.nodes[node];
    const Scope scope(world, node);
    if (state.isUp()) state.nodeClass->destroy(pointerTo(state.object.begin));
  }
  for (const Task& task : world.queue.takeAll()) {
    const Owner owner = task.step.kind == StepKind::Fire ? task.step.node : kTest;
    if (task.object.type != nullptr) discard(world, task.object, owner);
  }
  for (const TraceObserver& observer : world.observers) discard(world, observer.callback, kTest);
  for (const NodeState& state : world.nodes) {
    for (const auto& [key, value] : state.disk) discard(world, value, kParcel);
    discard(world, state.factory, kFactory);
    const Scope scope(world, kTest);
    release(pointerTo(state.object.begin));
  }
  world.observers.clear();
  world.nodesDown = 0;
  world.exists = false;
}

}  // namespace heddle::simulation
