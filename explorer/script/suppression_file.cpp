#include "explorer/script/suppression_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "explorer/script/printable.hpp"
#include "explorer/script/read_file.hpp"
#include "explorer/script/scanner.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;
constexpr auto kTypes = std::to_array<std::string_view>({"race", "race_top", "leak"});
/// An execution can't go on past a deadlock or a misuse, so there is nothing to gain by hiding one.
constexpr auto kInertTypes =
    std::to_array<std::string_view>({"called_from_lib", "deadlock", "mutex", "none", "signal", "thread"});

/// A lambda's name holds a `#` too, but never after a space.
std::string_view withoutComment(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line = trimmed(line);
  return line.starts_with('#') ? "" : line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

}  // namespace

std::optional<std::string> parseSuppression(std::string_view line) {
  const std::size_t colon = std::min(line.find(':'), line.size());
  const std::string_view type = trimmed(line.substr(0, colon));
  const std::string_view pattern = trimmed(line.substr(std::min(colon + 1, line.size())));
  const bool isInert = std::ranges::count(kInertTypes, type) != 0;
  if (!isInert && std::ranges::count(kTypes, type) == 0) {
    throw std::runtime_error(
        fmt::format("'{}' does not start with 'race:', 'race_top:' or 'leak:'", printable(line)));
  }
  if (pattern.empty()) throw std::runtime_error(fmt::format("'{}' needs a pattern after a colon", type));
  if (isInert) return std::nullopt;
  return fmt::format("{}:{}", type, pattern);
}

std::set<std::string> loadSuppressions(const std::string& path) {
  const std::string text = readFile(path, kMaxFileBytes);
  if (text.size() > kMaxFileBytes)
    throw std::runtime_error(path + ": a suppression file may hold at most 1 MB");
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(path + ": it holds NUL bytes, so it is binary or UTF-16; save it as UTF-8");
  std::set<std::string> suppressions;
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view whole = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(whole.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
    const std::string_view line = withoutComment(whole);
    try {
      if (auto suppression = line.empty() ? std::nullopt : parseSuppression(line))
        suppressions.insert(std::move(*suppression));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}: line {}: {}", path, number, error.what()));
    }
  }
  return suppressions;
}

}  // namespace heddle
