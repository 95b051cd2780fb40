#pragma once

#include <cstdint>

namespace heddle {

/// Whether a module of the test imports `syscall`, and somewhere passes this constant as a first argument.
bool mayMakeSystemCall(std::uint32_t number);

}  // namespace heddle
