// A node's life: built, started, timed, crashed and restarted.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

Id addNode(World& world, std::string_view name, const sim::detail::NodeClass& nodeClass, Object factory);
void start(World& world, int node);
/// Frees all that the node has allocated, and runs no destructor.
void crash(World& world, int node, NodeStatus status);
void restart(World& world, int node);

sim::Timer setTimer(World& world, int node, Span delay, bool repeats, Object callback);
void cancel(World& world, int node, sim::Timer timer);
/// Fires `world.current`.
void fire(World& world);

/// In a timed run a draw, and otherwise the least time.
Duration drawDelay(const World& world, int node, Span span);

/// Destroys the nodes that are up, and all else that the world keeps.
void dismantle(World& world);

}  // namespace heddle::simulation
