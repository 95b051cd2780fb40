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

/// "file:line", without the file's folders.
inline std::string shortLine(const SourceLine& where) {
  if (where.file.empty()) return "an unknown line";
  return where.file.substr(where.file.rfind('/') + 1) + ":" + std::to_string(where.line);
}

}  // namespace heddle
