#pragma once

#include <cstddef>
#include <string>

namespace heddle {

/// The file's bytes. Stops once it has more than `limit` of them. Throws `std::system_error`.
std::string readFile(const std::string& path, std::size_t limit);

}  // namespace heddle
