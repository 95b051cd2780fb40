// Files pass through. One that an execution opens is closed when the search leaves that execution.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/core/checkpoints.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

void closeDescriptor(std::uintptr_t descriptor) { close(static_cast<int>(descriptor)); }
void closeStream(std::uintptr_t stream) { std::fclose(pointerTo<FILE>(stream)); }

int opened(int descriptor) {
  if (checkpointEra != 0 && descriptor >= 0) undoOnRestore(closeDescriptor, descriptor);
  return descriptor;
}

FILE* opened(FILE* stream) {
  if (checkpointEra != 0 && stream != nullptr) undoOnRestore(closeStream, addressOf(stream));
  return stream;
}

/// One that was open at the first checkpoint has to stay open for the next execution.
bool mayClose(void (*undo)(std::uintptr_t), std::uintptr_t handle) {
  return checkpointEra == 0 || forgetUndo(undo, handle);
}

void* prepareToFill(void* buffer, std::size_t size) {
  unprotect({addressOf(buffer), addressOf(buffer) + size});
  ++running->progress;
  return buffer;
}

template <typename Count>
Count filled(void* buffer, Count count, std::size_t unit = 1) {
  if (count > 0) noteRange(buffer, count * unit, true, hookCaller());
  return count;
}

}  // namespace

HEDDLE_HOOK(int, open, (const char* path, int flags, int mode)) {
  return opened(heddle_real_open(path, flags, mode));
}
HEDDLE_HOOK(int, open64, (const char* path, int flags, int mode)) {
  return heddle_hook_open(path, flags, mode);
}
HEDDLE_HOOK(int, openat, (int folder, const char* path, int flags, int mode)) {
  return opened(heddle_real_openat(folder, path, flags, mode));
}
HEDDLE_HOOK(FILE*, fopen, (const char* path, const char* mode)) {
  return opened(heddle_real_fopen(path, mode));
}
HEDDLE_HOOK(FILE*, fopen64, (const char* path, const char* mode)) { return heddle_hook_fopen(path, mode); }
HEDDLE_HOOK(FILE*, tmpfile, ()) { return opened(heddle_real_tmpfile()); }
HEDDLE_HOOK(int, mkstemp, (char* pattern)) { return opened(heddle_real_mkstemp(pattern)); }

HEDDLE_HOOK(int, close, (int descriptor)) {
  return mayClose(closeDescriptor, descriptor) ? heddle_real_close(descriptor) : 0;
}
HEDDLE_HOOK(int, fclose, (FILE * stream)) {
  return mayClose(closeStream, addressOf(stream)) ? heddle_real_fclose(stream) : std::fflush(stream);
}

HEDDLE_HOOK(ssize_t, read, (int descriptor, void* buffer, std::size_t size)) {
  return filled(buffer, heddle_real_read(descriptor, prepareToFill(buffer, size), size));
}
HEDDLE_HOOK(ssize_t, pread, (int descriptor, void* buffer, std::size_t size, off_t offset)) {
  return filled(buffer, heddle_real_pread(descriptor, prepareToFill(buffer, size), size, offset));
}
HEDDLE_HOOK(std::size_t, fread, (void* buffer, std::size_t unit, std::size_t count, FILE* stream)) {
  return filled(buffer, heddle_real_fread(prepareToFill(buffer, unit * count), unit, count, stream), unit);
}

// No thread switches inside a stdio call, and output is not part of the model, so streams need no lock.
HEDDLE_HOOK(void, flockfile, (FILE * /*stream*/)) {}
HEDDLE_HOOK(void, funlockfile, (FILE * /*stream*/)) {}

}  // namespace heddle
