// Files that are open at the first checkpoint, and are put back as they stood for each execution.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#include "runtime/kernel/calls/named_files.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {

class EarlyFiles {
 public:
  void add(int descriptor) {
    const mode_t mode = statusOf(descriptor).st_mode;
    if (S_ISREG(mode) || S_ISDIR(mode)) files_.push_back({descriptor, fcntl(descriptor, F_GETFL)});
  }
  void remove(int descriptor) {
    std::erase_if(files_, [&](const File& file) { return file.descriptor == descriptor; });
  }

  /// Remembers how they stand, and returns their number. A file opened for appending is a log of all
  /// executions, and is left alone unless the test reads it.
  std::uint32_t mark() {
    std::erase_if(files_, [](const File& file) { return file.isLog() && !imports().readsFiles; });
    for (File& file : files_) {
      file.offset = lseek(file.descriptor, 0, SEEK_CUR);
      if (statusOf(file.descriptor).st_nlink != 0) file.path = pathOfDescriptor(file.descriptor);
      if ((file.flags & O_ACCMODE) == O_RDONLY) continue;
      file.contents = contentsOf("/proc/self/fd/" + std::to_string(file.descriptor));
      if (!file.contents && !file.isLog())
        noteBound("an open file is too large to be put back for each execution");
    }
    return static_cast<std::uint32_t>(files_.size());
  }

  void rewind() const {
    for (const File& file : files_) {
      const bool isRead = isReadBack(file.path);
      if (isRead) reattach(file);
      if (file.isLog() && !isRead && !file.path.empty()) continue;
      if (file.contents) replaceContents(file.descriptor, *file.contents);
      lseek(file.descriptor, file.offset, SEEK_SET);
    }
  }

 private:
  struct File {
    int descriptor;
    int flags;
    off_t offset = 0;
    std::string path{};
    std::optional<std::string> contents{};

    [[nodiscard]] bool isLog() const { return (flags & O_APPEND) != 0 && (flags & O_ACCMODE) == O_WRONLY; }
  };

  static struct stat statusOf(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return status;
  }

  /// If the last execution removed or renamed it, its name is now that of a copy.
  static void reattach(const File& file) {
    struct stat named {};
    if (stat(file.path.c_str(), &named) != 0 || named.st_ino == statusOf(file.descriptor).st_ino) return;
    const int copy = open(file.path.c_str(), file.flags & (O_ACCMODE | O_APPEND));
    dup2(copy, file.descriptor);
    close(copy);
  }

  std::vector<File> files_;
};

}  // namespace heddle::kernel
