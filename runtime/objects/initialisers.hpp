// Who runs each one-time initialisation, which its control word does not say. Only for the wait-for graph.
#pragma once

#include <array>

#include "runtime/machine/checkpoints.hpp"

namespace heddle {

/// A collision only loses an edge, and the deadlock is then found when no thread can go on.
class Initialisers {
 public:
  /// Call when the running thread has begun the initialisation that `state` guards.
  void note(std::uintptr_t state) {
    Entry& entry = entryOf(state);
    setJournaled(&entry.state, state);
    setJournaled(&entry.thread, running->id);
  }

  /// For one that is under way; null if unknown.
  const Thread* of(std::uintptr_t state) {
    const Entry& entry = entryOf(state);
    return entry.state == state ? machine.threads[entry.thread] : nullptr;
  }

 private:
  struct Entry {
    std::uint64_t state = 0;
    std::uint64_t thread = 0;
  };

  Entry& entryOf(std::uintptr_t state) { return entries_[mix(state, 0) % entries_.size()]; }

  std::array<Entry, 1024> entries_{};
};

inline Initialisers initialisers;

}  // namespace heddle
