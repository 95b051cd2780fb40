// A state's hash, which stands for the state.
#pragma once

#include <cstdint>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

/// Equal fingerprints must mean equal behaviour. The reverse is not needed: a stray byte only costs time.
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

}  // namespace heddle
