// What a register or stack slot is known to hold at one point of a function.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/arch/x86_64/dead_values/instruction.hpp"

namespace heddle::dead_values {

/// A distance from the canonical frame address. The return address is at -8 and the locals lie below it.
using Offset = std::int64_t;

struct Range {
  Offset begin = 0;
  Offset end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Range&) const = default;
};

struct Value {
  /// The registers from whose value on entry this one may be derived. Rsp stands for the frame. An address
  /// that has escaped needs no origin.
  RegisterSet origins = 0;
  /// The value is certainly `low` plus its one origin; with no origin, it is the constant `low`.
  bool exact = false;
  /// Computed from the stack pointer rather than the frame pointer, as the place of an argument is.
  bool viaStackPointer = false;
  /// If not exact, the bounds of the places in the frame that it may point at.
  Offset low = 0;
  Offset high = 0;

  static Value constant(Offset number) { return {0, true, false, number, number}; }
  static Value onEntry(int index) { return {only(index), true, false, 0, 0}; }

  [[nodiscard]] bool mayPointIntoFrame() const { return (origins & only(Rsp)) != 0; }
  [[nodiscard]] bool isFrameAddress() const { return exact && mayPointIntoFrame(); }
  [[nodiscard]] bool isConstant() const { return exact && origins == 0; }
  bool operator==(const Value&) const = default;

  /// Only for an exact value.
  [[nodiscard]] Value plus(Offset distance) const {
    const auto sum = static_cast<Offset>(static_cast<std::uint64_t>(low) + distance);
    return {origins, true, viaStackPointer, sum, sum};
  }
};

/// A value that may be either.
inline Value join(const Value& a, const Value& b) {
  Value either{static_cast<RegisterSet>(a.origins | b.origins), false,
               a.viaStackPointer || b.viaStackPointer};
  either.exact = a.exact && b.exact && a.origins == b.origins && a.low == b.low;
  if (either.exact || either.mayPointIntoFrame()) {
    const Value& first = either.exact || a.mayPointIntoFrame() ? a : b;
    const Value& second = b.mayPointIntoFrame() ? b : first;
    either.low = std::min(first.low, second.low);
    either.high = std::max(first.high, second.high);
  }
  return either;
}

}  // namespace heddle::dead_values
