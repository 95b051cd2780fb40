// The test's objects that the world keeps: messages, values on disk and callables.
#pragma once

#include "runtime/simulation/contexts.hpp"

namespace heddle::simulation {

/// Copies a value, or moves a callable, into the test's heap.
Object keep(World& world, Object borrowed, Owner owner);
void discard(World& world, Object kept, Owner owner);

std::string describe(World& world, Object value);
/// With the name of its type.
std::string describeMessage(World& world, Object message);
/// Where `Type::describe` prints to.
std::string& description();

}  // namespace heddle::simulation
