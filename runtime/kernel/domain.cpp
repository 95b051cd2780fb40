#include "runtime/kernel/domain.hpp"

#include <algorithm>
#include <unordered_map>

namespace heddle::kernel {
namespace {

std::unordered_map<Value, Domain> domainsByValue;

}  // namespace

const Domain& Domain::named(Value value) { return domainsByValue[value]; }

Value Domain::intern() && {
  std::string bytes;
  for (const auto& object : objects_) {
    bytes.append(bytesOf(object->description)).append(bytesOf(object->state())).append(object->noun());
  }
  const Value value = Blob::of(bytes).name;
  domainsByValue.try_emplace(value, std::move(*this));
  return value;
}

void Domain::absorb(const Domain& other) {
  for (const auto& object : other.objects_) add(object->clone());
}

void Domain::erase(ObjectId id) {
  std::erase_if(objects_, [&](const auto& object) { return object->id() == id; });
}

void Domain::wake(ObjectId id, Events events) {
  for (const auto& object : objects_) object->notice(*this, id, events);
}

KernelObject& Domain::add(std::unique_ptr<KernelObject> object) {
  const auto place = std::ranges::upper_bound(objects_, object->id(), {}, &KernelObject::id);
  return **objects_.insert(place, std::move(object));
}

}  // namespace heddle::kernel
