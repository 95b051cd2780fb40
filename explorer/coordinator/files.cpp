#include "explorer/coordinator/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <boost/crc.hpp>
#include <filesystem>

#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {
namespace {

Descriptor createWith(const std::string& path, std::string_view bytes) {
  const std::string what = "can't write " + path;
  std::error_code reportedByOpen;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reportedByOpen);
  Descriptor file(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), what));
  while (!bytes.empty()) bytes.remove_prefix(checked(write(file.get(), bytes.data(), bytes.size()), what));
  return file;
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

void writeFile(const std::string& path, std::string_view bytes) { createWith(path, bytes); }

void replaceFile(const std::string& path, std::string_view bytes) {
  const std::string what = "can't write " + path;
  const std::string draft = path + ".part";
  checked(fsync(createWith(draft, bytes).get()), what);
  checked(std::rename(draft.c_str(), path.c_str()), what);
}

std::uint64_t checksum(std::string_view bytes) {
  constexpr std::uint64_t kOnes = ~std::uint64_t{0};
  return boost::crc<64, 0x42f0e1eba9ea3693, kOnes, kOnes, true, true>(bytes.data(), bytes.size());
}

}  // namespace heddle
