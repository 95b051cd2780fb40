// Remembers which values only keep an await loop waiting, so that the search need not try them again.
//
// Lemma (stutter-cache): an iteration that does one load or update and touches no plain memory is a function
// of the thread's registers and stack and of the value. So it stutters again whenever those recur. In one
// graph, any iteration that a relaxed read ends is a function of that read's value, whatever its source.
#pragma once

#include <boost/container/flat_set.hpp>
#include <vector>
#include "runtime/vocabulary/program.hpp"

namespace heddle {

class StutterCache {
 public:
  explicit StutterCache(const Program& program) : program_(program) {}

  /// The thread has gone round such a loop on `value`, from the state `key`.
  void remember(std::uint64_t key, Value value) {
    slots_.resize(kSlots);
    slots_[mix(key, value) % kSlots] = mix(key, value);
  }
  [[nodiscard]] bool stutters(std::uint64_t key, Value value) const {
    return !slots_.empty() && slots_[mix(key, value) % kSlots] == mix(key, value);
  }

  void watch(const ThreadView& thread) { sites_.insert(program_.callerOf(thread)); }
  /// Names the state of a thread that is about to read; 0 unless that has been seen to be an await loop.
  [[nodiscard]] std::uint64_t keyOf(const ThreadView& thread) const {
    const bool watched = !sites_.empty() && thread.pending->accessesMemory() &&
                         !thread.pending->continuesStep && sites_.contains(program_.callerOf(thread));
    return watched ? program_.localStateOf(thread) : 0;
  }

 private:
  static constexpr std::size_t kSlots = 1 << 14;

  const Program& program_;
  boost::container::flat_set<std::uintptr_t> sites_;
  std::vector<std::uint64_t> slots_;  ///< A newer entry takes the slot of an older one.
};

}  // namespace heddle
