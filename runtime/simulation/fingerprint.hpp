// Names the state of a node, a message or the test, so that an exhaustive search meets each only once.
//
// Equal fingerprints must mean equal behaviour. The reverse is not needed: a stray byte only costs time.
#pragma once

#include "runtime/simulation/world.hpp"

namespace heddle::simulation {

struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  Fingerprint& add(std::uint64_t word) {
    low = mix(low, word);
    high = mix(high + 0x2545f4914f6cdd1d, word * 0xd6e8feb86659fd93 + (word >> 32));
    return *this;
  }
  Fingerprint& add(const Fingerprint& other) { return add(other.low).add(other.high); }
  /// For a multiset: the order of the members does not matter.
  void include(const Fingerprint& member) {
    low += member.low;
    high += member.high;
  }

  bool operator==(const Fingerprint&) const = default;
};

/// Its fields, heap, timers, clock and disk. Where its blocks lie does not matter.
Fingerprint fingerprintOfNode(World& world, int node);
Fingerprint fingerprintOfMessage(World& world, const Task& task);
/// Its globals, stack, heap and scheduled actions, and the network. The body must be waiting in `run`.
Fingerprint fingerprintOfTest(World& world);

}  // namespace heddle::simulation
