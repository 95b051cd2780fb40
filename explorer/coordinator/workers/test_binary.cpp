#include "explorer/coordinator/workers/test_binary.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "explorer/coordinator/workers/process.hpp"

namespace heddle {
namespace {

constexpr std::string_view kLibrary = "libheddle.so";

/// These differ between CI machines that are otherwise alike, and are not instrumented.
bool isSystemLibrary(std::string_view path) {
  return (path.starts_with("/usr/lib") || path.starts_with("/lib")) && path.find(kLibrary) == path.npos;
}

}  // namespace

void requireTestBinary(const std::string& path) {
  const std::filesystem::file_status status = std::filesystem::status(path);
  if (!exists(status)) throw CheckError(path + ": no such file");
  if (!is_regular_file(status)) throw CheckError(path + " is not a file");
  const MappedFile file(path);
  const char* advice =
      "Build the test with heddle-c++ or heddle-cc, or link its CMake target to heddle::heddle.";
  if (!file.bytes().starts_with(ELFMAG)) {
    throw CheckError(fmt::format("{} is not a compiled program.\n{}", path, advice));
  }
  if (access(path.c_str(), X_OK) != 0) throw CheckError(path + " is not executable");
  if (file.bytes().find(kLibrary) == std::string_view::npos) {
    throw CheckError(fmt::format("{} is not instrumented: it does not link {}.\n{}", path, kLibrary, advice));
  }
}

std::uint64_t buildChecksum(const TestBinary& binary) {
  Process process(binary);
  if (!process.receive()) throw CheckError(fmt::format("{} {}", binary.path, process.exitReason()));
  std::set<std::string> paths = {std::filesystem::canonical(binary.path)};
  std::ifstream mappings(fmt::format("/proc/{}/maps", process.id()));
  for (std::string line; std::getline(mappings, line);) {
    const std::string path = line.substr(std::min(line.find('/'), line.size()));
    const bool holdsCode = line.find(" r-xp ") != std::string::npos;
    if (holdsCode && !isSystemLibrary(path) && std::filesystem::exists(path)) paths.insert(path);
  }
  std::uint64_t sum = 0;
  for (const std::string& path : paths) sum += checksum(MappedFile(path).bytes());
  return sum;
}

}  // namespace heddle
