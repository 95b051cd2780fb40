// What can be learnt about a test binary before any test runs. Both functions throw.
#pragma once

#include <cstdint>

#include "explorer/coordinator/workers/connection.hpp"

namespace heddle {

/// Refuses a file that is not a program linked to Heddle, without running it.
void requireTestBinary(const std::string& path);

/// A checksum of the binary and of the libraries that it loads, apart from the system's.
std::uint64_t buildChecksum(const TestBinary& binary);

}  // namespace heddle
