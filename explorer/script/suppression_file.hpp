// Suppressions as ThreadSanitizer and LeakSanitizer read them: one `TYPE:PATTERN` on each line.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace heddle {

/// As `Settings::suppressions` holds it; nothing for a sanitizer's type that has no effect here.
/// Throws `std::runtime_error`.
std::optional<std::string> parseSuppression(std::string_view line);

/// Throws `std::runtime_error`, which names the file and the line.
std::set<std::string> loadSuppressions(const std::string& path);

}  // namespace heddle
