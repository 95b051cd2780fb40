// Files pass through. One that an execution opens is closed when the search leaves that execution, and one
// that was open at the first checkpoint is put back where it stood.
#include <fcntl.h>
#include <unistd.h>

#include "runtime/hooks/early_files.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/open_files.hpp"

namespace heddle {
namespace {

void closeDescriptor(std::uintptr_t descriptor) { close(static_cast<int>(descriptor)); }

EarlyFiles earlyFiles;

int opened(int descriptor) {
  if (descriptor < 0) return descriptor;
  checkpointEra == 0 ? earlyFiles.add(descriptor) : undoOnRestore(closeDescriptor, descriptor);
  return descriptor;
}

/// One that was open at the first checkpoint has to stay open for the next execution.
bool mayClose(int descriptor) {
  if (checkpointEra != 0) return forgetUndo(closeDescriptor, descriptor);
  earlyFiles.remove(descriptor);
  return true;
}

void* prepareToFill(void* buffer, std::size_t size) {
  unprotect({addressOf(buffer), addressOf(buffer) + size});
  ++running->progress;
  return buffer;
}

template <typename Count>
Count filled(void* buffer, Count count) {
  if (count > 0) noteRange(buffer, count, true, hookCaller());
  return count;
}

}  // namespace

std::uint32_t markOpenFiles() { return earlyFiles.mark(); }

void rewindOpenFiles() { earlyFiles.rewind(); }

HEDDLE_HOOK(int, open, (const char* path, int flags, int mode)) {
  return opened(heddle_real_open(path, flags, mode));
}
HEDDLE_HOOK(int, open64, (const char* path, int flags, int mode)) {
  return heddle_hook_open(path, flags, mode);
}
HEDDLE_HOOK(int, openat, (int folder, const char* path, int flags, int mode)) {
  return opened(heddle_real_openat(folder, path, flags, mode));
}
HEDDLE_HOOK(int, mkstemp, (char* pattern)) { return opened(heddle_real_mkstemp(pattern)); }

HEDDLE_HOOK(int, close, (int descriptor)) { return mayClose(descriptor) ? heddle_real_close(descriptor) : 0; }

HEDDLE_HOOK(ssize_t, read, (int descriptor, void* buffer, std::size_t size)) {
  return filled(buffer, heddle_real_read(descriptor, prepareToFill(buffer, size), size));
}
HEDDLE_HOOK(ssize_t, pread, (int descriptor, void* buffer, std::size_t size, off_t offset)) {
  return filled(buffer, heddle_real_pread(descriptor, prepareToFill(buffer, size), size, offset));
}

HEDDLE_HOOK(ssize_t, write, (int descriptor, const void* buffer, std::size_t size)) {
  noteRange(buffer, size, false, hookCaller());
  return heddle_real_write(descriptor, buffer, size);
}

}  // namespace heddle
