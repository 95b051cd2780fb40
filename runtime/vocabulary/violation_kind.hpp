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
};

}  // namespace heddle
