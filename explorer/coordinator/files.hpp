// Whole files, in and out. Everything here throws `std::system_error`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle {

/// A regular file's bytes, without copying them.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Creates missing folders. The path may name a device or a pipe. A failure leaves no partial file.
void writeFile(const std::string& path, std::string_view bytes);
/// Likewise, but a crash or a power cut leaves either the old file or the new one.
void replaceFile(const std::string& path, std::string_view bytes);

/// CRC-64/XZ: it tells damage and mix-ups, not forgery.
std::uint64_t checksum(std::string_view bytes);

}  // namespace heddle
