// Remembers which values only keep an await loop waiting, so that the search need not try them again.
#pragma once

#include <unordered_set>

#include "runtime/core/locations.hpp"

namespace heddle {

/// It holds only for a loop that does one load and touches no plain memory. Such a load's effect is a
/// function of the thread's registers and stack and of the value.
class FutileReads {
 public:
  /// The thread has gone round such a loop on `value`, from the state `key`.
  void remember(std::uint64_t key, Value value) {
    if (futile_.size() >= kMaxRemembered) futile_.clear();
    futile_.insert(mix(key, value));
  }
  [[nodiscard]] bool isFutile(std::uint64_t key, Value value) const {
    return futile_.contains(mix(key, value));
  }

  void watch(const Thread& thread) { sites_.insert(wordAt(thread.call.stackPointer)); }
  /// Names the state of a thread that is about to load; 0 unless that has been seen to be an await loop.
  [[nodiscard]] std::uint64_t keyOf(const Thread& thread) const {
    if (sites_.empty() || thread.pending->kind != OpKind::Load || thread.pending->continuesStep ||
        thread.stack.end - thread.call.stackPointer > kMaxHashedBytes ||
        !sites_.contains(wordAt(thread.call.stackPointer))) {
      return 0;
    }
    std::uint64_t key = mix(thread.pending->address, thread.call.stackPointer);
    for (const std::uintptr_t value : thread.call.registers) key = mix(key, value);
    for (std::uintptr_t word = thread.call.stackPointer; word < thread.stack.end; word += 8)
      key = mix(key, wordAt(word));
    return key;
  }

 private:
  static constexpr std::size_t kMaxRemembered = 100'000;
  static constexpr std::size_t kMaxHashedBytes = 2048;

  std::unordered_set<std::uintptr_t> sites_;
  std::unordered_set<std::uint64_t> futile_;
};

}  // namespace heddle
