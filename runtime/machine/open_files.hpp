// The files that the test has open at the first checkpoint. Defined with the file hooks.
#pragma once

#include <cstdint>

namespace heddle {

/// Remembers where they stand, and returns their number.
std::uint32_t markOpenFiles();
void rewindOpenFiles();

}  // namespace heddle
