// Files that are open at the first checkpoint, and are put back where they stood for each execution.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <tuple>
#include <vector>

namespace heddle {

class EarlyFiles {
 public:
  /// A file opened for appending is a log of all executions, and is left alone.
  void add(int descriptor) {
    const off_t size = sizeOf(descriptor);
    if (size >= 0 && (fcntl(descriptor, F_GETFL) & O_APPEND) == 0) files_.push_back({descriptor, size == 0});
  }
  void remove(int descriptor) {
    std::erase_if(files_, [&](const File& file) { return file.descriptor == descriptor; });
  }

  /// Remembers where they stand, and returns their number.
  std::uint32_t mark() {
    for (File& file : files_) {
      file.offset = lseek(file.descriptor, 0, SEEK_CUR);
      file.size = sizeOf(file.descriptor);
    }
    return static_cast<std::uint32_t>(files_.size());
  }

  void rewind() const {
    for (const File& file : files_) {
      // It fails for a descriptor that can only read, which wrote nothing.
      if (file.beganEmpty) std::ignore = ftruncate(file.descriptor, file.size);
      lseek(file.descriptor, file.offset, SEEK_SET);
    }
  }

 private:
  struct File {
    int descriptor;
    bool beganEmpty;  ///< Then all that it holds is the test's own, and may be cut off.
    off_t offset = 0;
    off_t size = 0;
  };

  static off_t sizeOf(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
               ? status.st_size
               : -1;
  }

  std::vector<File> files_;
};

}  // namespace heddle
