// The entry points behind `History`.
#include "runtime/simulation/contexts.hpp"

namespace heddle::sim::detail {

using namespace simulation;

namespace {

std::vector<HistoryVariable>& historiesOf(World& world) {
  return world.chooser == nullptr ? world.historiesBeforeCluster : world.histories;
}

}  // namespace

std::size_t heddle_sim_mark_heap() { return heapBlocks.size(); }

void heddle_sim_add_history(const void* variable, const void* value, std::size_t mark, Witness witness) {
  const OutsideTest outside;
  World& world = theWorld();
  if (world.context.self != kTest)
    misuse("a History belongs to the test: make it a global, or a local of the body");
  const HistoryVariable added{addressOf(variable), addressOf(value), witness, static_cast<BlockIndex>(mark),
                              static_cast<BlockIndex>(heapBlocks.size())};
  historiesOf(world).push_back(added);
  if (world.chooser != nullptr) world.ownership.assign(added.firstBlock, added.endBlock, kHistory);
}

void heddle_sim_remove_history(const void* variable) {
  const OutsideTest outside;
  std::erase_if(historiesOf(theWorld()),
                [&](const HistoryVariable& history) { return history.variable == addressOf(variable); });
}

void heddle_sim_update_history(Object change) {
  World& world = theWorld();
  requireActor(world, "updates a history variable");
  world.stepWroteHistory = true;
  const Owner writer = world.context.self;
  const Scope scope(world, kHistory);
  world.context.seesAs = writer;
  change.type->invoke(change.address, nullptr);
}

void heddle_sim_read_history() {
  const World& world = theWorld();
  if (!inRule() && world.context.self >= 0) rejectSight(world, {kHistory}, "reads a history variable");
}

}  // namespace heddle::sim::detail
