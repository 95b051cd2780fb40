#include "runtime/simulation/world.hpp"

#include "runtime/simulation/contexts.hpp"

namespace heddle::simulation {

const sim::detail::Handler* NodeState::handlerOf(const Type* message) const {
  for (const sim::detail::Handler* handler = nodeClass->handlers; handler->message != nullptr; ++handler) {
    if (handler->message == message) return handler;
  }
  return nullptr;
}

std::vector<std::vector<int>> World::sides() const {
  std::map<std::pair<int, bool>, std::vector<int>> bySide;
  for (int node = 0; node < std::ssize(nodes); ++node) {
    bySide[{nodes[node].side, node < 32 && (cutOff >> node & 1) != 0}].push_back(node);
  }
  std::vector<std::vector<int>> all;
  for (auto& [side, members] : bySide) all.push_back(std::move(members));
  std::ranges::sort(all);
  if (all.size() == 1) all.clear();
  return all;
}

void World::begin(const sim::Options& declared) {
  options = declared;
  options.mode = forcedMode.value_or(declared.mode);
  exists = true;
  inRun = false;
  now = until = {};
  bodyTop = 0;
  steps = scheduled = choicesInStep = cutOff = nodesDown = 0;
  current = {};
  context = {};
  nodes.clear();
  queue.reset(options.mode);
  ownership.reset();
  histories = historiesBeforeCluster;
  for (const HistoryVariable& history : histories)
    ownership.assign(history.firstBlock, history.endBlock, kHistory);
  observers.clear();
  unobserved.clear();
}

void World::schedule(Task task) {
  constexpr std::size_t kMaxTasks = 4'000'000;
  if (queue.tasks().size() == kMaxTasks) {
    cannotSimulate("the run never goes quiet: four million messages and timers are pending at once");
  }
  task.order = ++scheduled;
  queue.add(task);
}

void World::record(TraceEvent event) {
  event.step = steps;
  event.time = now;
  if (listener != nullptr) listener->record(event);
  if (!observers.empty()) unobserved.push_back(std::move(event));
}

World& theWorld() {
  static World& world = *new World;
  return world;
}

}  // namespace heddle::simulation
