// The C library's streams. One that an execution opens is closed when the search leaves that execution.
#include <cstdio>
#include <cstring>

#include "runtime/hooks/early_files.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/checkpoints.hpp"

namespace heddle {
namespace {

EarlyFiles earlyStreams;

void closeStream(std::uintptr_t stream) { std::fclose(pointerTo<FILE>(stream)); }

FILE* opened(FILE* stream) {
  if (stream == nullptr) return stream;
  checkpointEra == 0 ? earlyStreams.add(fileno(stream), stream)
                     : undoOnRestore(closeStream, addressOf(stream));
  return stream;
}

}  // namespace

std::uint32_t markOpenStreams() { return earlyStreams.mark(); }
void rewindOpenStreams() { earlyStreams.rewind(); }

HEDDLE_HOOK(FILE*, fopen, (const char* path, const char* mode)) {
  return opened(heddle_real_fopen(path, mode));
}
HEDDLE_HOOK(FILE*, fopen64, (const char* path, const char* mode)) { return heddle_hook_fopen(path, mode); }
HEDDLE_HOOK(FILE*, tmpfile, ()) { return opened(heddle_real_tmpfile()); }

// One that was open at the first checkpoint has to stay open for the next execution.
HEDDLE_HOOK(int, fclose, (FILE * stream)) {
  if (checkpointEra == 0) earlyStreams.remove(fileno(stream));
  return checkpointEra == 0 || forgetUndo(closeStream, addressOf(stream)) ? heddle_real_fclose(stream)
                                                                          : std::fflush(stream);
}

HEDDLE_HOOK(std::size_t, fread, (void* buffer, std::size_t unit, std::size_t count, FILE* stream)) {
  unprotect({addressOf(buffer), addressOf(buffer) + unit * count});
  noteInput();
  count = heddle_real_fread(buffer, unit, count, stream);
  noteRange(buffer, unit * count, true, hookCaller());
  return count;
}
HEDDLE_HOOK(char*, fgets, (char* line, int room, FILE* stream)) {
  noteInput();
  if (heddle_real_fgets(line, room, stream) == nullptr) return nullptr;
  noteRange(line, std::strlen(line) + 1, true, hookCaller());
  return line;
}
HEDDLE_HOOK(ssize_t, getdelim, (char** line, std::size_t* room, int end, FILE* stream)) {
  noteInput();
  noteRange(line, sizeof(*line), false, hookCaller());
  const ssize_t length = heddle_real_getdelim(line, room, end, stream);
  noteRange(*line, length + 1, true, hookCaller());
  return length;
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
