#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary/source_line.hpp"

namespace heddle {

/// `file`, resolved against the compiler's directory.
std::string sourcePath(const SourceLine& where);

/// The user's source text. Each file is read once, and one that can't be read has no lines.
class Sources {
 public:
  const std::vector<std::string>& lines(const SourceLine& where);
  /// That line without its indent; empty if unknown.
  std::string_view text(const SourceLine& where);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

/// Split at LF or CRLF. A final line break adds no line.
std::vector<std::string> splitLines(std::string_view text);

}  // namespace heddle
