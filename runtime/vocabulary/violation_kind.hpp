#pragma once

#include <cstdint>

namespace heddle {

enum class ViolationKind : std::uint8_t {
  Assertion,
  Invariant,
  Deadlock,
  Livelock,
  DataRace,
  UseAfterFree,
  DoubleFree,
  Leak,
  Exception,
  Crash,
  Misuse,
  Context,
  Exit,
  Unreached,
  OutOfBounds,
};

/// What makes two violations one and the same, for any types that have a `kind` and a `where`.
template <typename One, typename Other>
bool sameViolation(const One& one, const Other& other) {
  return one.kind == other.kind && one.where.line == other.where.line && one.where.file == other.where.file;
}

}  // namespace heddle
