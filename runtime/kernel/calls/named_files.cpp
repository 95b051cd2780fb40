#include "runtime/kernel/calls/named_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <map>

#include "runtime/machine/notices.hpp"
#include "runtime/machine/thread.hpp"
#include "runtime/vocabulary/shared_files.hpp"

namespace heddle::kernel {
namespace {

// Over all executions, since one may read what another has left.
void noteUse(const struct stat& file, bool reads, bool writes) {
  struct Uses {
    bool reads = false;
    bool writes = false;
  };
  static auto& usesByFile = *new std::map<std::pair<dev_t, ino_t>, Uses>;
  if (!S_ISREG(file.st_mode) || file.st_nlink == 0) return;
  Uses& uses = usesByFile[{file.st_dev, file.st_ino}];
  uses = {uses.reads || reads, uses.writes || writes};
  if (uses.reads && uses.writes) noteCaveat(kReadsOwnFile);
}

}  // namespace

void noteNamedFile(int descriptor) {
  const OutsideTest outside;
  struct stat file {};
  const int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  if (fstat(descriptor, &file) == 0) noteUse(file, access != O_WRONLY, access != O_RDONLY);
}

void noteInspection(const char* path) {
  const OutsideTest outside;
  const int error = errno;
  struct stat file {};
  if (path != nullptr && stat(path, &file) == 0) noteUse(file, true, false);
  errno = error;
}

}  // namespace heddle::kernel
