#pragma once

#include <utility>
#include <vector>

#include "runtime/vocabulary/fingerprint.hpp"

namespace heddle {

/// A hash table from fingerprints to numbers. One with a limit forgets an entry for each that it gains
/// once it is full.
class FingerprintMap {
 public:
  /// 384 MB.
  static constexpr std::size_t kCacheSlots = std::size_t{1} << 24;

  explicit FingerprintMap(std::size_t maxSlots = ~std::size_t{0}) : maxSlots_(maxSlots) { clear(); }

  void clear() {
    slots_.assign(kFirstSlots, {});
    size_ = 0;
  }

  /// Valid until the next `put`.
  [[nodiscard]] const std::uint64_t* find(const Fingerprint& key) const {
    const Slot& slot = slots_[indexOf(key)];
    return slot.value == kEmpty ? nullptr : &slot.value;
  }

  /// `value` is below 2^64 - 1.
  void put(const Fingerprint& key, std::uint64_t value) {
    if (isFull() && slots_.size() < maxSlots_) grow();
    Slot* slot = &slots_[indexOf(key)];
    if (slot->value == kEmpty && isFull()) {
      slot = &slots_[key.low & (slots_.size() - 1)];
      if (slot->value == kEmpty) return;
    }
    if (slot->value == kEmpty) ++size_;
    *slot = {key, value};
  }

  /// The entry for `key`, which is `value` if it is new. The table must have no limit.
  std::uint64_t insert(const Fingerprint& key, std::uint64_t value) {
    if (isFull()) grow();
    Slot& slot = slots_[indexOf(key)];
    if (slot.value != kEmpty) return slot.value;
    ++size_;
    slot = {key, value};
    return value;
  }

  [[nodiscard]] std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr std::size_t kFirstSlots = 1024;
  static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

  struct Slot {
    Fingerprint key;
    std::uint64_t value = kEmpty;
  };

  [[nodiscard]] bool isFull() const { return size_ >= slots_.size() / 4 * 3; }

  [[nodiscard]] std::size_t indexOf(const Fingerprint& key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = key.low & mask;
    while (slots_[index].value != kEmpty && slots_[index].key != key) index = (index + 1) & mask;
    return index;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.value != kEmpty) slots_[indexOf(slot.key)] = slot;
    }
  }

  std::size_t maxSlots_;
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace heddle
