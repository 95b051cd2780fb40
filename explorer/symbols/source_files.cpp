#include "explorer/symbols/source_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

namespace heddle::symbols {
namespace {

constexpr std::array<std::string_view, 7> kImplementationFolders = {
    "/include/c++/", "/libstdc++-v3/",   "/lib/gcc/",          "/lib/clang/",
    "/lib/heddle/",  "/include/heddle/", "/runtime/toolchain/"};

std::string resolve(std::string_view directory, std::string_view file) {
  return (std::filesystem::path(directory) / file).lexically_normal().string();
}

Origin originOf(std::string_view path) {
  const auto isUnder = [&](std::string_view folder) { return path.find(folder) != std::string_view::npos; };
  if (std::ranges::any_of(kImplementationFolders, isUnder)) return Origin::Implementation;
  if (!path.starts_with("/usr/include/") && !path.starts_with("/usr/local/include/") &&
      !isUnder("/sysroot/usr/include/"))
    return Origin::User;
  return isUnder("/bits/") || isUnder("/c++/") ? Origin::Implementation : Origin::InstalledLibrary;
}

}  // namespace

SourceFile describeFile(std::string_view recorded, const Compilation& compilation) {
  const std::string directory(compilation.directory);
  const std::string path = resolve(directory, recorded);
  if (path == resolve(directory, compilation.mainFile)) {
    return {std::string(compilation.mainFile), directory, originOf(path)};
  }
  // Line tables do not keep a header's spelling: libdw prefixes the working directory, and clang
  // removes it. Headers are taken to be spelled as the main file is.
  std::string name(recorded);
  if (!compilation.mainFile.starts_with('/')) {
    if (name.starts_with(directory + "/")) name.erase(0, directory.size() + 1);
  } else if (compilation.producer.find("clang") != std::string_view::npos && !name.starts_with('/')) {
    name = path;
  }
  return {name, directory, originOf(path)};
}

}  // namespace heddle::symbols
