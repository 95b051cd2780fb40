// The entry points behind `Cluster`.
#include <fmt/core.h>

#include <span>

#include "runtime/machine/fiber.hpp"
#include "runtime/simulation/calls/checks.hpp"
#include "runtime/simulation/network.hpp"
#include "runtime/simulation/nodes.hpp"
#include "runtime/simulation/objects.hpp"
#include "runtime/simulation/steps.hpp"

namespace heddle::sim::detail {

using namespace simulation;

namespace {

/// For a call that only the body may make.
struct BodyCall {
  explicit BodyCall(const char* deed) : world(allowed(deed)) {}

  static World& allowed(const char* deed) {
    requireBody(theWorld(), deed);
    return theWorld();
  }

  World& world;
  OutsideTest outside;
};

}  // namespace

void heddle_sim_begin(const Options* options) {
  World& world = theWorld();
  if (world.chooser != nullptr && (world.exists || machine.options.explored)) {
    cannotSimulate("a test may make only one sim::Cluster");
  }
  const OutsideTest outside;
  if (world.chooser == nullptr) {
    world.options = *options;
    if (machine.solo) waitForHost(Wait::ForHost);
    if (world.chooser == nullptr) {
      cannotSimulate("a sim::Cluster must be made before the test's first thread, rule or choice");
    }
  }
  world.begin(*options);
  checkSpan(options->stop, "the stop time");
  checkNetwork(options->network);
  const Budget& budget = options->budget;
  if (std::min({budget.drops, budget.duplicates, budget.crashes, budget.restarts, budget.partitions}) < 0) {
    misuse("a budget is negative");
  }
}

void heddle_sim_end() {
  const BodyCall call("destroys the cluster");
  if (call.world.bodyTop == 0 && !call.world.nodes.empty()) {
    call.world.assumptions.insert("The test ended without calling run(), so its nodes never started.");
  }
  notifyObservers(call.world);
  dismantle(call.world);
}

Id heddle_sim_add(std::string_view name, const NodeClass* nodeClass, Object build) {
  const BodyCall call("adds a node");
  return addNode(call.world, name, *nodeClass, build);
}

void heddle_sim_run(Duration until) {
  const BodyCall call("runs the cluster");
  if (call.world.inRun)
    misuse("run() is called from a scheduled action, while the cluster is already running");
  runSteps(call.world, until);
}

void heddle_sim_at(Duration time, Object action) {
  const BodyCall call("schedules an action");
  World& world = call.world;
  if (time < world.now) {
    misuse(fmt::format("an action is scheduled for {} us, but it is already {} us", time.count(),
                       world.now.count()));
  }
  world.schedule({.time = time, .step = {StepKind::Act}, .object = keep(world, action, kTest)});
}

void heddle_sim_observe(Object observer) {
  const BodyCall call("adds a trace observer");
  World& world = call.world;
  if (!world.isTimed()) {
    world.assumptions.insert("Trace observers were not called: an exhaustive search has no one trace.");
    return;
  }
  TraceObserver& added = world.observers.emplace_back(TraceObserver{keep(world, observer, kTraceObserver)});
  const Scope scope(world, kTest);
  added.declaredAt = saveTrace();
}

void heddle_sim_inject(Id to, Object message) {
  const BodyCall call("injects a message");
  requireNode(call.world, to);
  send(call.world, kTest, to.index, message);
}

void heddle_sim_crash(Id node) {
  const BodyCall call("crashes a node");
  requireNode(call.world, node);
  crash(call.world, node.index, NodeStatus::Down);
  waitForHost(Wait::ForRules);
}

void heddle_sim_restart(Id node) {
  const BodyCall call("restarts a node");
  requireNode(call.world, node);
  restart(call.world, node.index);
  waitForHost(Wait::ForRules);
}

void heddle_sim_partition(const Id* sides, std::size_t size) {
  const BodyCall call("partitions the network");
  World& world = call.world;
  for (NodeState& node : world.nodes) node.side = 0;
  int side = 1;
  for (const Id node : std::span(sides, size)) {
    if (node == Id()) {
      ++side;
      continue;
    }
    requireNode(world, node);
    if (std::exchange(world.nodes[node.index].side, side) != 0) {
      misuse(fmt::format("a partition lists node {} twice", world.nameOf(node.index)));
    }
  }
  noteSides(world);
}

void heddle_sim_heal() {
  const BodyCall call("heals the network");
  for (NodeState& node : call.world.nodes) node.side = 0;
  noteSides(call.world);
}

void heddle_sim_drop_next(Id from, Id to, const Type* message) {
  const BodyCall call("drops a message");
  requireNode(call.world, from);
  requireNode(call.world, to);
  call.world.nodes[from.index].doomed.emplace_back(to.index, message);
}

void heddle_sim_set_network(const Network* network) {
  const BodyCall call("changes the network");
  checkNetwork(*network);
  call.world.options.network = *network;
}

Id heddle_sim_next(Id after, const NodeClass* nodeClass, bool onlyUp) {
  World& world = theWorld();
  const auto size = static_cast<int>(world.nodes.size());
  for (int node = after.index + 1; node < size; ++node) {
    if (nodeClass != nullptr && world.nodes[node].nodeClass != nodeClass) continue;
    if (onlyUp) requireSight(world, {node}, "asks whether another is up");
    if (!onlyUp || world.nodes[node].isUp()) return {node};
  }
  return {};
}

bool heddle_sim_is_up(Id node) {
  World& world = theWorld();
  requireSight(world, node, "asks whether another is up");
  return world.nodes[node.index].isUp();
}

void* heddle_sim_object(Id node) {
  World& world = theWorld();
  requireSight(world, node, "uses another's fields");
  requireUp(world, node);
  return pointerTo(world.nodes[node.index].object.begin);
}

const char* heddle_sim_name(Id node) {
  const World& world = theWorld();
  if (node != Id()) requireNode(world, node);
  return world.nameOf(node.index).data();
}

}  // namespace heddle::sim::detail
