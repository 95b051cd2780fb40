#include "explorer/reports/terminal/sources.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "explorer/script/read_file.hpp"
#include "explorer/script/scanner.hpp"

namespace heddle {
namespace {

constexpr std::size_t kMaxSourceBytes = std::size_t{16} << 20;

std::vector<std::string> readLines(const std::string& path) {
  // A test compiled from a pipe names /dev/stdin, which would block.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  try {
    return splitLines(readFile(path, kMaxSourceBytes));
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace

std::vector<std::string> splitLines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

std::string sourcePath(const SourceLine& where) {
  if (where.file.empty() || where.file.starts_with('/') || where.directory.empty()) return where.file;
  return where.directory + '/' + where.file;
}

const std::vector<std::string>& Sources::lines(const SourceLine& where) {
  const auto [entry, isNew] = files_.try_emplace(sourcePath(where));
  if (isNew) entry->second = readLines(entry->first);
  return entry->second;
}

std::string_view Sources::text(const SourceLine& where) {
  const std::vector<std::string>& all = lines(where);
  return where.line >= 1 && where.line <= all.size() ? trimmed(all[where.line - 1]) : std::string_view{};
}

}  // namespace heddle
