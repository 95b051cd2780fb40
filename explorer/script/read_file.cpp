#include "explorer/script/read_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace heddle {

std::string readFile(const std::string& path, std::size_t limit) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::string text;
  std::array<char, 4096> buffer{};
  while (text.size() <= limit && std::feof(file.get()) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category(), path);
  }
  return text;
}

}  // namespace heddle
