// Names the state of a node, a message or the test, so that an exhaustive search meets each only once.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

/// Its fields, heap, timers, clock and disk. Where its blocks lie does not matter.
Fingerprint fingerprintOfNode(World& world, int node);
Fingerprint fingerprintOfMessage(World& world, const Task& task);
Fingerprint fingerprintOfHistory(World& world);
/// Its globals, stack, heap and scheduled actions, and the network. The body must be waiting in `run`.
Fingerprint fingerprintOfTest(World& world);

}  // namespace heddle::simulation
