// Files pass through. One that an execution opens is closed when the search leaves that execution, and one
// that was open at the first checkpoint is put back where it stood.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <tuple>
#include <vector>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/open_files.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

void closeDescriptor(std::uintptr_t descriptor) { close(static_cast<int>(descriptor)); }
void closeStream(std::uintptr_t stream) { std::fclose(pointerTo<FILE>(stream)); }

struct EarlyFile {
  int descriptor;
  FILE* stream;
  bool beganEmpty;  ///< Then all that it holds is the test's own, and may be cut off.
  off_t offset = 0;
  off_t size = 0;
};
std::vector<EarlyFile> earlyFiles;

off_t sizeOfFile(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

// A file opened for appending is a log of all executions.
void rememberEarlyFile(int descriptor, FILE* stream) {
  const off_t size = sizeOfFile(descriptor);
  if (size >= 0 && (fcntl(descriptor, F_GETFL) & O_APPEND) == 0)
    earlyFiles.push_back({descriptor, stream, size == 0});
}

int opened(int descriptor) {
  if (descriptor < 0) return descriptor;
  checkpointEra == 0 ? rememberEarlyFile(descriptor, nullptr) : undoOnRestore(closeDescriptor, descriptor);
  return descriptor;
}

FILE* opened(FILE* stream) {
  if (stream == nullptr) return stream;
  checkpointEra == 0 ? rememberEarlyFile(fileno(stream), stream)
                     : undoOnRestore(closeStream, addressOf(stream));
  return stream;
}

/// One that was open at the first checkpoint has to stay open for the next execution.
bool mayClose(int descriptor, void (*undo)(std::uintptr_t), std::uintptr_t handle) {
  if (checkpointEra != 0) return forgetUndo(undo, handle);
  std::erase_if(earlyFiles, [&](const EarlyFile& file) { return file.descriptor == descriptor; });
  return true;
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

std::uint32_t markOpenFiles() {
  for (EarlyFile& file : earlyFiles) {
    if (file.stream != nullptr) std::fflush(file.stream);
    file.offset = lseek(file.descriptor, 0, SEEK_CUR);
    file.size = sizeOfFile(file.descriptor);
  }
  return static_cast<std::uint32_t>(earlyFiles.size());
}

void rewindOpenFiles() {
  for (const EarlyFile& file : earlyFiles) {
    if (file.stream != nullptr) std::fflush(file.stream), std::clearerr(file.stream);
    // It fails for a descriptor that can only read, which wrote nothing.
    if (file.beganEmpty) std::ignore = ftruncate(file.descriptor, file.size);
    lseek(file.descriptor, file.offset, SEEK_SET);
  }
}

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
  return mayClose(descriptor, closeDescriptor, descriptor) ? heddle_real_close(descriptor) : 0;
}
HEDDLE_HOOK(int, fclose, (FILE * stream)) {
  return mayClose(fileno(stream), closeStream, addressOf(stream)) ? heddle_real_fclose(stream)
                                                                  : std::fflush(stream);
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
HEDDLE_HOOK(char*, fgets, (char* line, int room, FILE* stream)) {
  noteInput();
  if (heddle_real_fgets(line, room, stream) == nullptr) return nullptr;
  filled(line, std::strlen(line) + 1);
  return line;
}
HEDDLE_HOOK(ssize_t, getdelim, (char** line, std::size_t* room, int end, FILE* stream)) {
  noteInput();
  noteRange(line, sizeof(*line), false, hookCaller());
  const ssize_t length = heddle_real_getdelim(line, room, end, stream);
  return filled(*line, length + 1) - 1;
}
HEDDLE_HOOK(ssize_t, __getdelim, (char** line, std::size_t* room, int end, FILE* stream)) {
  return heddle_hook_getdelim(line, room, end, stream);
}
HEDDLE_HOOK(ssize_t, getline, (char** line, std::size_t* room, FILE* stream)) {
  return heddle_hook_getdelim(line, room, '\n', stream);
}
HEDDLE_HOOK(int, fgetc, (FILE * stream)) {
  noteInput();
  return heddle_real_fgetc(stream);
}
HEDDLE_HOOK(int, getc, (FILE * stream)) { return heddle_hook_fgetc(stream); }

HEDDLE_HOOK(ssize_t, write, (int descriptor, const void* buffer, std::size_t size)) {
  noteRange(buffer, size, false, hookCaller());
  return heddle_real_write(descriptor, buffer, size);
}
HEDDLE_HOOK(std::size_t, fwrite, (const void* buffer, std::size_t unit, std::size_t count, FILE* stream)) {
  noteRange(buffer, unit * count, false, hookCaller());
  return heddle_real_fwrite(buffer, unit, count, stream);
}
HEDDLE_HOOK(int, fputs, (const char* text, FILE* stream)) {
  noteRange(text, std::strlen(text) + 1, false, hookCaller());
  return heddle_real_fputs(text, stream);
}
HEDDLE_HOOK(int, puts, (const char* text)) {
  noteRange(text, std::strlen(text) + 1, false, hookCaller());
  return heddle_real_puts(text);
}

// No thread switches inside a stdio call, and output is not part of the model, so streams need no lock.
HEDDLE_HOOK(void, flockfile, (FILE * /*stream*/)) {}
HEDDLE_HOOK(void, funlockfile, (FILE * /*stream*/)) {}

}  // namespace heddle
