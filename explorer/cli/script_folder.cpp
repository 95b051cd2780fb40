#include "explorer/cli/script_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <filesystem>

#include "explorer/coordinator/files.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t kLongestPart = 100;

/// Safe in a file name on any system that CI may copy the script to, and in a shell.
std::string namePart(std::string text) {
  const auto unsafe = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::ranges::replace_if(text, unsafe, '_');
  return text.substr(0, kLongestPart);
}

/// Some file systems ignore case.
bool sameFileName(const std::string& one, const std::string& other) {
  return boost::iequals(namePart(one), namePart(other));
}

std::string hashedPart(const std::string& text) {
  return fmt::format("{}-{:08x}", namePart(text), static_cast<std::uint32_t>(checksum(text)));
}

/// `heddle::explore` starts a run for each test, and none of those runs knows the others' names.
bool holdsAnotherTest(const std::string& path, const std::string& test) {
  try {
    return std::filesystem::is_regular_file(path) && loadScript(path).test != test;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

std::string ScriptFolder::nextPath(const std::string& test) {
  const std::string binary = std::filesystem::path(options_.operands.front()).filename();
  const std::string shard = options_.shard ? fmt::format(".shard{}", options_.shard->index) : "";
  const auto pathWith = [&](const std::string& part, unsigned number) -> std::string {
    return std::filesystem::path(options_.scriptsFolder) /
           fmt::format("{}.{}{}.{}.script", namePart(binary), part, shard, number);
  };
  const auto clashes = [&](const std::string& other) { return other != test && sameFileName(other, test); };
  const bool ambiguous =
      std::ranges::any_of(tests_, clashes) || holdsAnotherTest(pathWith(namePart(test), 1), test);
  return pathWith(ambiguous ? hashedPart(test) : namePart(test), ++savedByTest_[test]);
}

void ScriptFolder::save(const std::string& test, Violation& violation) {
  if (!violation.script) return;
  if (violation.scriptPath.empty()) violation.scriptPath = nextPath(test);
  try {
    writeFile(violation.scriptPath, formatScript(*violation.script, ScriptUse::kFile));
  } catch (const std::system_error& error) {
    violation.scriptPath.clear();
    violation.notes.emplace_back().text = fmt::format("The script was not saved: {}", error.what());
    if (error_.empty()) error_ = error.what();
  }
}

}  // namespace heddle
