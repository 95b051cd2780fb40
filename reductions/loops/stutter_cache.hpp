// Remembers which values only keep an await loop waiting, so that the search need not try them again.
#pragma once

#include <boost/container/flat_set.hpp>
#include <vector>

#include "runtime/memory/locations.hpp"

namespace heddle {

/// It holds only for a loop that does one load or update and touches no plain memory. Its effect is a
/// function of the thread's registers and stack and of the value.
class StutterCache {
 public:
  /// The thread has gone round such a loop on `value`, from the state `key`.
  void remember(std::uint64_t key, Value value) {
    futile_.resize(kSlots);
    futile_[mix(key, value) % kSlots] = mix(key, value);
  }
  [[nodiscard]] bool isFutile(std::uint64_t key, Value value) const {
    return !futile_.empty() && futile_[mix(key, value) % kSlots] == mix(key, value);
  }

  void watch(const Thread& thread) { sites_.insert(wordAt(thread.call.stackPointer)); }
  /// Names the state of a thread that is about to read; 0 unless that has been seen to be an await loop.
  [[nodiscard]] std::uint64_t keyOf(const Thread& thread) const {
    if (sites_.empty() || !thread.pending->accessesMemory() || thread.pending->continuesStep ||
        thread.stack.end - thread.call.stackPointer > kMaxHashedBytes ||
        !sites_.contains(wordAt(thread.call.stackPointer))) {
      return 0;
    }
    std::uint64_t key = mix(thread.pending->address, thread.call.stackPointer);
    key = mix(mix(key, thread.pending->operand), thread.pending->expected);
    for (const std::uintptr_t value : thread.call.registers) key = mix(key, value);
    for (std::uintptr_t word = thread.call.stackPointer; word < thread.stack.end; word += 8)
      key = mix(key, wordAt(word));
    return key;
  }

 private:
  static constexpr std::size_t kSlots = 1 << 14;
  static constexpr std::size_t kMaxHashedBytes = 2048;

  boost::container::flat_set<std::uintptr_t> sites_;
  std::vector<std::uint64_t> futile_;  ///< A newer entry takes the slot of an older one.
};

}  // namespace heddle
