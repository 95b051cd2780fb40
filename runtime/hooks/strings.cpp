// The C library's routines on bytes and strings, so that races through them are seen.
#include <algorithm>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {

using Size = std::size_t;

HEDDLE_REAL(int, memcmp, (const void*, const void*, Size));
HEDDLE_REAL(void*, memchr, (const void*, int, Size));
HEDDLE_REAL(Size, strlen, (const char*));
HEDDLE_REAL(Size, strnlen, (const char*, Size));
HEDDLE_REAL(int, strncmp, (const char*, const char*, Size));
HEDDLE_REAL(char*, strchr, (const char*, int));
HEDDLE_REAL(char*, strrchr, (const char*, int));
HEDDLE_REAL(char*, strstr, (const char*, const char*));

namespace {

inline void* copyChecked(void* to, const void* from, Size size, std::uintptr_t pc) {
  noteRange(from, size, false, pc);
  noteRange(to, size, true, pc);
  return moveBytes(to, from, size);
}

inline void* fillChecked(void* to, int byte, Size size, std::uintptr_t pc) {
  noteRange(to, size, true, pc);
  return fillBytes(to, byte, size);
}

int compareChecked(const void* a, const void* b, Size size, std::uintptr_t pc) {
  if (running->quiet == 0) noteRange(a, size, false, pc), noteRange(b, size, false, pc);
  return heddle_real_memcmp(a, b, size);
}

Size lengthChecked(const char* text, Size limit, std::uintptr_t pc) {
  const Size length = limit == kUnboundedText ? heddle_real_strlen(text) : heddle_real_strnlen(text, limit);
  noteRange(text, std::min(length + 1, limit), false, pc);
  return length;
}

int compareText(const char* a, const char* b, Size limit, std::uintptr_t pc) {
  if (running->quiet == 0) {
    Size same = 0;
    while (same < limit && a[same] == b[same] && a[same] != 0) ++same;
    compareChecked(a, b, std::min(same + 1, limit), pc);
  }
  return heddle_real_strncmp(a, b, limit);
}

char* appendText(char* to, const char* from, Size limit, std::uintptr_t pc) {
  const Size length = lengthChecked(from, limit, pc);
  copyChecked(to, from, length, pc);
  return static_cast<char*>(fillChecked(to + length, 0, 1, pc));
}

}  // namespace

#define HEDDLE_COPY(name)                                             \
  HEDDLE_LEAF(void*, name, (void* to, const void* from, Size size)) { \
    return copyChecked(to, from, size, HEDDLE_CALLER);                \
  }
#define HEDDLE_FILL(name)                                     \
  HEDDLE_LEAF(void*, name, (void* to, int byte, Size size)) { \
    return fillChecked(to, byte, size, HEDDLE_CALLER);        \
  }

HEDDLE_COPY(memcpy)
HEDDLE_COPY(memmove)
HEDDLE_COPY(__tsan_memcpy)
HEDDLE_COPY(__tsan_memmove)
HEDDLE_FILL(memset)
HEDDLE_FILL(__tsan_memset)

HEDDLE_LEAF(void*, mempcpy, (char* to, const void* from, Size size)) {
  copyChecked(to, from, size, HEDDLE_CALLER);
  return to + size;
}
HEDDLE_LEAF(void, bzero, (void* to, Size size)) { fillChecked(to, 0, size, HEDDLE_CALLER); }
HEDDLE_LEAF(int, memcmp, (const void* a, const void* b, Size size)) {
  return compareChecked(a, b, size, HEDDLE_CALLER);
}
HEDDLE_LEAF(int, bcmp, (const void* a, const void* b, Size size)) {
  return compareChecked(a, b, size, HEDDLE_CALLER);
}

HEDDLE_LEAF(void*, memchr, (const void* bytes, int byte, Size size)) {
  void* found = heddle_real_memchr(bytes, byte, size);
  noteRange(bytes, found == nullptr ? size : addressOf(found) - addressOf(bytes) + 1, false, HEDDLE_CALLER);
  return found;
}

HEDDLE_LEAF(void*, memccpy, (char* to, const void* from, int byte, Size size)) {
  const void* found = heddle_real_memchr(from, byte, size);
  if (found != nullptr) size = addressOf(found) - addressOf(from) + 1;
  copyChecked(to, from, size, HEDDLE_CALLER);
  return found != nullptr ? to + size : nullptr;
}

HEDDLE_LEAF(Size, strlen, (const char* text)) { return lengthChecked(text, kUnboundedText, HEDDLE_CALLER); }
HEDDLE_LEAF(Size, strnlen, (const char* text, Size limit)) {
  return lengthChecked(text, limit, HEDDLE_CALLER);
}
HEDDLE_LEAF(int, strcmp, (const char* a, const char* b)) {
  return compareText(a, b, kUnboundedText, HEDDLE_CALLER);
}
HEDDLE_LEAF(int, strncmp, (const char* a, const char* b, Size limit)) {
  return compareText(a, b, limit, HEDDLE_CALLER);
}
HEDDLE_LEAF(char*, stpcpy, (char* to, const char* from)) {
  return appendText(to, from, kUnboundedText, HEDDLE_CALLER);
}

HEDDLE_LEAF(char*, strcpy, (char* to, const char* from)) {
  appendText(to, from, kUnboundedText, HEDDLE_CALLER);
  return to;
}

HEDDLE_LEAF(char*, strncpy, (char* to, const char* from, Size size)) {
  const Size length = lengthChecked(from, size, HEDDLE_CALLER);
  fillChecked(to + length, 0, size - length, HEDDLE_CALLER);
  return static_cast<char*>(copyChecked(to, from, length, HEDDLE_CALLER));
}

HEDDLE_LEAF(char*, strcat, (char* to, const char* from)) {
  appendText(to + lengthChecked(to, kUnboundedText, HEDDLE_CALLER), from, kUnboundedText, HEDDLE_CALLER);
  return to;
}

HEDDLE_LEAF(char*, strncat, (char* to, const char* from, Size limit)) {
  appendText(to + lengthChecked(to, kUnboundedText, HEDDLE_CALLER), from, limit, HEDDLE_CALLER);
  return to;
}

HEDDLE_LEAF(char*, strchr, (const char* text, int byte)) {
  char* found = heddle_real_strchr(text, byte);
  if (running->quiet == 0)
    lengthChecked(text, found == nullptr ? kUnboundedText : found - text + 1, HEDDLE_CALLER);
  return found;
}

HEDDLE_LEAF(char*, strrchr, (const char* text, int byte)) {
  if (running->quiet == 0) lengthChecked(text, kUnboundedText, HEDDLE_CALLER);
  return heddle_real_strrchr(text, byte);
}

HEDDLE_LEAF(char*, strstr, (const char* text, const char* part)) {
  char* found = heddle_real_strstr(text, part);
  const Size length = lengthChecked(part, kUnboundedText, HEDDLE_CALLER);
  lengthChecked(text, found == nullptr ? kUnboundedText : found - text + length, HEDDLE_CALLER);
  return found;
}

}  // namespace heddle
