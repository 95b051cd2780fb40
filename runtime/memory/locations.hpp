// The atomic objects that operations name, and their values in memory.
#pragma once

#include <span>
#include <string_view>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/shadow.hpp"

namespace heddle {

/// Equal bytes give equal values. More than eight are interned.
Value toValue(const void* bytes, std::size_t size);
void fromValue(Value value, void* bytes, std::size_t size);

struct Location {
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  LocationId next = 0;      ///< Of those that start in the same word.
  bool overlapped = false;  ///< By a location of another size or start.
  Cell* cell = nullptr;
  const ShadowPage* page = nullptr;
  mutable std::uint64_t virtualValue = 0;

  [[nodiscard]] Value load() const {
    using Half [[gnu::may_alias]] = std::uint32_t;
    if (isVirtual(address)) return virtualValue;
    if (size == 4) return *reinterpret_cast<const Half*>(address);
    return size == 8 ? wordAt(address) : toValue(pointerTo(address), size);
  }
  void store(Value value) const {
    using Half [[gnu::may_alias]] = std::uint32_t;
    if (isVirtual(address)) {
      setJournaled(&virtualValue, value);
    } else if (size == 4) {
      *reinterpret_cast<Half*>(address) = static_cast<std::uint32_t>(value);
    } else if (size == 8) {
      wordAt(address) = value;
    } else {
      fromValue(value, pointerTo(address), size);
    }
  }
};

extern Pool<Location> locations;
inline bool hasOverlappedLocations = false;
inline const Location& locationAt(LocationId id) { return locations[id]; }

LocationId addLocation(std::uintptr_t address, std::uint32_t size);

inline LocationId locate(const Operation& operation) {
  for (LocationId id = cellAt(operation.address).location; id != 0; id = locations[id].next) {
    if (locations[id].address == operation.address && locations[id].size == operation.size) return id;
  }
  return addLocation(operation.address, operation.size);
}

}  // namespace heddle
