#include "runtime/memory/locations.hpp"

#include <map>
#include <unordered_map>

#include "runtime/machine/native.hpp"

namespace heddle {

Pool<Location> locations;

namespace {

std::unordered_map<std::string, Value> valuesByBytes;
std::vector<const std::string*> bytesByValue;
std::multimap<std::uintptr_t, LocationId> locationsByAddress;
std::uint32_t widestLocation = 0;

}  // namespace

Value toValue(const void* bytes, std::size_t size) {
  if (size == 1) return *static_cast<const std::uint8_t*>(bytes);
  if (size <= sizeof(Value)) {
    Value value = 0;
    moveBytes(&value, bytes, size);
    return value;
  }
  if (runsNatively) return nativeValue(bytes, size);
  const auto [entry, added] =
      valuesByBytes.try_emplace(std::string(static_cast<const char*>(bytes), size), bytesByValue.size());
  if (added) bytesByValue.push_back(&entry->first), ++machine.discoveries;
  return entry->second;
}

void fromValue(Value value, void* bytes, std::size_t size) {
  if (runsNatively && size > sizeof(Value)) {
    moveBytes(bytes, pointerTo(value), size);
    return;
  }
  moveBytes(bytes, size <= sizeof(Value) ? static_cast<const void*>(&value) : bytesByValue[value]->data(),
            size);
}

LocationId addLocation(std::uintptr_t address, std::uint32_t size) {
  // A bad pointer has to crash here, on the thread's stack, and not when the host reads the value.
  if (!isVirtual(address)) static_cast<void>(*pointerTo<volatile char>(address));
  if (locations.empty()) locations.push({});
  ++machine.discoveries;
  const LocationId id = locations.size();
  Cell& cell = cellAt(address);
  Location& location = locations.push(
      {.address = address, .size = size, .next = cell.location, .cell = &cell, .page = &shadowPage(address)});
  cell.location = id;
  machine.locationViews.push_back(isVirtual(address) ? LocationView{address, size, 8, &location.virtualValue}
                                                     : LocationView{address, size, size, pointerTo(address)});
  if (isVirtual(address)) return id;

  forEachWord(address, size,
              [](std::uintptr_t word, std::uint8_t bytes) { cellAt(word).atomicBytes |= bytes; });
  widestLocation = std::max(widestLocation, size);
  for (auto other = locationsByAddress.upper_bound(address - widestLocation);
       other != locationsByAddress.end() && other->first < address + size; ++other) {
    Location& neighbour = locations[other->second];
    if (neighbour.address + neighbour.size > address)
      hasOverlappedLocations = neighbour.overlapped = location.overlapped = true;
  }
  locationsByAddress.emplace(address, id);
  return id;
}

}  // namespace heddle
