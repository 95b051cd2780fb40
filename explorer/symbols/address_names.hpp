// The names by which a sanitizer's suppression may speak of an address.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

/// Its function or global, its file and its module. There is a list for each inlined call, innermost first.
std::vector<std::vector<std::string>> namesAt(std::uintptr_t address);

}  // namespace heddle
