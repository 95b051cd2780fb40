// Messages, from their sending to their arrival or loss.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// `from` is `kTest` for an injected message.
void send(World& world, int from, int to, Object message);
void deliver(World& world, const Task& task);
/// Records the sides that are now in force.
void noteSides(World& world);

}  // namespace heddle::simulation
