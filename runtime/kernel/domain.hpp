// A domain is a set of kernel objects that is the value of one location.
//
// A call on its objects is one update, so it is atomic, and calls on different domains commute. Objects start
// in the domain of their home. Those that one call has to see together, as `poll` does, are moved into one.
#pragma once

#include "runtime/kernel/kernel_object.hpp"

namespace heddle::kernel {

class Domain {
 public:
  Domain() = default;
  Domain(const Domain& other) { absorb(other); }
  Domain(Domain&&) = default;
  Domain& operator=(const Domain&) = delete;

  /// The value 0 is the empty domain.
  static const Domain& named(Value value);
  Value intern() &&;

  /// Null if there is none of that kind. Through a constant domain it must not be changed.
  template <typename Kind = KernelObject>
  [[nodiscard]] Kind* find(ObjectId id) const {
    for (const auto& object : objects_) {
      if (object->id() == id) return dynamic_cast<Kind*>(object.get());
    }
    return nullptr;
  }
  [[nodiscard]] std::span<const std::unique_ptr<KernelObject>> objects() const { return objects_; }

  template <typename Kind>
  Kind& make(ObjectId id, int statusFlags) {
    auto object = std::make_unique<Kind>();
    object->description = {.id = id, .statusFlags = static_cast<std::uint32_t>(statusFlags)};
    return static_cast<Kind&>(add(std::move(object)));
  }
  void absorb(const Domain& other);
  void erase(ObjectId id);

  /// Does what waking the object's wait queue does in Linux: this is the edge of an edge-triggered epoll.
  void wake(ObjectId id, Events events = kAnyEvent);

  /// The calling thread, whose signals a signalfd shows. It is not part of the value.
  std::uint64_t caller = 0;

 private:
  KernelObject& add(std::unique_ptr<KernelObject> object);

  std::vector<std::unique_ptr<KernelObject>> objects_;  ///< By id.
};

}  // namespace heddle::kernel
