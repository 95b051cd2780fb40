#include "explorer/coordinator/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <boost/crc.hpp>
#include <cstdio>
#include <filesystem>

#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {
namespace {

void checkedWrite(const std::string& path, std::string_view bytes, bool durable, const std::string& what) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (const fs::path folder = fs::path(path).parent_path(); !folder.empty())
    fs::create_directories(folder, error);
  if (error) throw std::system_error(error, what);
  std::FILE* file = std::fopen(path.c_str(), "we");
  checked(file == nullptr ? -1 : 0, what);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
  const int cause = errno;
  // A network file system may refuse the bytes only now.
  if (std::fclose(file) == 0 && written) return;
  const std::system_error failure(written ? errno : cause, std::generic_category(), what);
  if (is_regular_file(fs::symlink_status(path, error))) fs::remove(path, error);
  throw std::system_error(failure);
}

}  // namespace

MappedFile::MappedFile(const std::string& path) {
  const std::string what = "can't read " + path;
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) throw std::system_error(error, what);
  if (size == 0) return;
  const Descriptor file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), what));
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  checked(start == MAP_FAILED ? -1 : 0, what);
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void writeFile(const std::string& path, std::string_view bytes) {
  checkedWrite(path, bytes, false, "can't write " + path);
}

void replaceFile(const std::string& path, std::string_view bytes) {
  const std::string what = "can't write " + path;
  const std::string draft = path + ".part";
  checkedWrite(draft, bytes, true, what);
  checked(std::rename(draft.c_str(), path.c_str()), what);
}

std::uint64_t checksum(std::string_view bytes) {
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};
  return boost::crc<64, 0x42f0e1eba9ea3693, kOnes, kOnes, true, true>(bytes.data(), bytes.size());
}

}  // namespace heddle
