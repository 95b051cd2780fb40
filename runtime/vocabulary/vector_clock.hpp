// A set of events closed under program order: for each thread, its latest event in the set.
//
// The first threads have a word each. The others share a persistent trie, so that a clock costs only as much
// as it differs from those that it was made of, however many threads a test starts.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

/// Never changed once a clock refers to it. A null node holds only zeros.
union ClockNode {
  static constexpr unsigned kLeafBits = 4;
  static constexpr unsigned kBranchBits = 3;
  static constexpr unsigned kHeight = 4;
  static constexpr ThreadId kMaxThreads = 1U << (kLeafBits + kHeight * kBranchBits);

  std::array<EventId, 1U << kLeafBits> events;               ///< At height 0.
  std::array<const ClockNode*, 1U << kBranchBits> children;  ///< Above it.

  static constexpr unsigned indexOf(ThreadId thread, unsigned height) {
    if (height == 0) return thread % (1U << kLeafBits);
    return (thread >> (kLeafBits + (height - 1) * kBranchBits)) % (1U << kBranchBits);
  }
};

struct [[gnu::may_alias]] SparseClock {
  const ClockNode* root;
  /// One entry overrides the trie, so that a thread's own steps need no new nodes. 0 if none does.
  ThreadId owner;
  EventId ownerEvent;

  [[gnu::noinline]] EventId operator[](ThreadId thread) const {
    if (thread == owner) return ownerEvent;
    const ClockNode* node = root;
    for (unsigned height = ClockNode::kHeight; node != nullptr && height != 0; --height)
      node = node->children[ClockNode::indexOf(thread, height)];
    return node == nullptr ? 0 : node->events[ClockNode::indexOf(thread, 0)];
  }
};

/// A view of a clock's words. Once there are more than `kDenseThreads` threads, they end in a `SparseClock`.
class VectorClock {
 public:
  static constexpr ThreadId kDenseThreads = 32;

  VectorClock() = default;
  explicit VectorClock(const EventId* words) : words_(words) {}

  EventId operator[](ThreadId thread) const {
    if (thread < kDenseThreads) [[likely]]
      return words_[thread];
    return sparse()[thread];
  }
  [[nodiscard]] const EventId* words() const { return words_; }
  [[nodiscard]] const SparseClock& sparse() const {
    return *reinterpret_cast<const SparseClock*>(words_ + kDenseThreads);
  }

 private:
  const EventId* words_ = nullptr;
};

}  // namespace heddle
