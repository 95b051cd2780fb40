// How a compilation unit's source files are spelled, and whose they are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::symbols {

/// In order of interest to the reader of a report.
enum class Origin : std::uint8_t { User, InstalledLibrary, Implementation };

struct SourceFile {
  std::string name;  ///< As `__FILE__` spells it.
  std::string directory;
  Origin origin = Origin::Implementation;
};

struct Compilation {
  std::string_view mainFile;
  std::string_view directory;
  std::string_view producer;
};

/// `recorded` is the path that libdw joins from the line table's directory and file name.
SourceFile describeFile(std::string_view recorded, const Compilation& compilation);

}  // namespace heddle::symbols
