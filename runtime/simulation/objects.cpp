#include "runtime/simulation/objects.hpp"

namespace heddle::simulation {

Object keep(World& world, Object borrowed, Owner owner) {
  const Type& type = *borrowed.type;
  const Scope scope(world, Scope::AllocatingFor{owner});
  void* storage = allocate(type.size, type.alignment);
  if (type.construct != nullptr) {
    type.construct(storage, borrowed.address);
  } else {
    moveBytes(storage, borrowed.address, type.size);
  }
  return {&type, storage};
}

void discard(World& world, Object kept, Owner owner) {
  const Scope scope(world, owner >= 0 ? owner : kTest);
  if (kept.type->destroy != nullptr) kept.type->destroy(kept.address);
  release(kept.address);
}

std::string describe(World& world, Object value) {
  description().clear();
  const Scope scope(world, Scope::AllocatingFor{world.context.self});
  value.type->describe(value.address);
  const OutsideTest outside;
  return description();
}

std::string describeMessage(World& world, Object message) {
  const std::string text = describe(world, message);
  if (text.starts_with('{')) return std::string(message.type->name) + text;
  return std::string(message.type->name) + '{' + text + '}';
}

std::string& description() {
  static std::string& text = *new std::string;
  return text;
}

}  // namespace heddle::simulation
