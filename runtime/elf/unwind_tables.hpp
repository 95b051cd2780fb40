// What .eh_frame and .gcc_except_table say about loaded code (Linux Standard Base, "Exception Frames").
#pragma once

#include <optional>

#include "runtime/elf/module.hpp"

namespace heddle::code {

/// The code that one frame description covers.
struct Function {
  Address begin = 0;
  Address end = 0;
  Address exceptionTable = 0;
  /// False for a part split off from a function, which starts with that function's frame in place.
  bool startsWithoutFrame = true;

  [[nodiscard]] bool contains(Address address) const { return begin <= address && address < end; }
  /// Where an exception from the call that returns to `returnAddress` lands; 0 if not in this function.
  [[nodiscard]] Address landingPad(Address returnAddress) const;
};

std::optional<Function> functionAt(Address address);

}  // namespace heddle::code
