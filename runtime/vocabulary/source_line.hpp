#pragma once

#include <cstdint>
#include <string>

namespace heddle {

struct SourceLine {
  std::string file;       ///< As the compiler was given it. Empty if unknown.
  std::string directory;  ///< The compiler's working directory, against which `file` resolves.
  std::uint32_t line = 0;
  std::string function;

  bool operator==(const SourceLine&) const = default;
};

}  // namespace heddle
