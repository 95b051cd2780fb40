#include "explorer/cli/script_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "explorer/script/script_text.hpp"
#include "explorer/coordinator/files.hpp"

namespace heddle {
namespace {

constexpr std::size_t kLongestPart = 100;

/// Safe in a file name on any system that CI may copy the script to, and in a shell.
std::string namePart(std::string text) {
  const auto unsafe = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::ranges::replace_if(text, unsafe, '_');
  return text.substr(0, kLongestPart);
}

}  // namespace

void ScriptFolder::save(TestResult& test) {
  const std::string binary = std::filesystem::path(options_.operands.front()).filename();
  std::string stem = fmt::format("{}.{}", namePart(binary), namePart(test.name));
  if (options_.shard) stem += fmt::format(".shard{}", options_.shard->index);
  for (Violation& violation : test.violations) {
    if (!violation.script) continue;
    const std::string path = std::filesystem::path(options_.scriptsFolder) /
                             fmt::format("{}.{}.script", stem, ++savedByStem_[stem]);
    try {
      writeFile(path, formatScript(*violation.script));
      violation.scriptPath = path;
    } catch (const std::system_error& error) {
      violation.notes.emplace_back().text = fmt::format("The script was not saved: {}", error.what());
    }
  }
}

}  // namespace heddle
