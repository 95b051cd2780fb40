// The C library's routines that parse, search or format text, and its wide ones. Each runs unchanged.
#include <cstring>
#include <ctime>
#include <cwchar>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

/// A number is read up to the character that ends it.
template <typename Number, typename... Base>
Number parseNumber(Number (*parse)(const char*, char**, Base...), std::uintptr_t pc, const char* text,
                   char** rest, Base... base) {
  char* end = const_cast<char*>(text);
  const Number number = parse(text, &end, base...);
  noteRange(text, end - text + 1, false, pc);
  if (rest == nullptr) return number;
  noteRange(rest, sizeof(*rest), true, pc);
  *rest = end;
  return number;
}

void noteCommonStart(const char* a, const char* b, std::size_t limit, std::uintptr_t pc) {
  constexpr char kLowerCase = 0x20;
  std::size_t same = 0;
  while (same < limit && a[same] != 0 && b[same] != 0 && (a[same] | kLowerCase) == (b[same] | kLowerCase))
    ++same;
  for (const char* text : {a, b}) noteRange(text, std::min(same + 1, limit), false, pc);
}

template <typename T>
void noteArray(const T* items, std::size_t count, bool writes, std::uintptr_t pc) {
  noteRange(items, count * sizeof(T), writes, pc);
}

}  // namespace

#define HEDDLE_INTEGER(T, name)                                              \
  HEDDLE_REAL(T, name, (const char*, char**, int));                          \
  HEDDLE_LEAF(T, name, (const char* text, char** rest, int base)) {          \
    return parseNumber(heddle_real_##name, HEDDLE_CALLER, text, rest, base); \
  }
#define HEDDLE_INTEGERS(edition)                  \
  HEDDLE_INTEGER(long, edition##strtol)           \
  HEDDLE_INTEGER(unsigned long, edition##strtoul) \
  HEDDLE_INTEGER(long long, edition##strtoll)     \
  HEDDLE_INTEGER(unsigned long long, edition##strtoull)
#define HEDDLE_FLOAT(T, name)                                          \
  HEDDLE_REAL(T, name, (const char*, char**));                         \
  HEDDLE_LEAF(T, name, (const char* text, char** rest)) {              \
    return parseNumber(heddle_real_##name, HEDDLE_CALLER, text, rest); \
  }
#define HEDDLE_DECIMAL(T, name)                                                               \
  HEDDLE_LEAF(T, name, (const char* text)) {                                                  \
    return static_cast<T>(parseNumber(heddle_real_strtol, HEDDLE_CALLER, text, nullptr, 10)); \
  }

HEDDLE_INTEGERS()
HEDDLE_INTEGERS(__isoc23_)
HEDDLE_FLOAT(float, strtof)
HEDDLE_FLOAT(double, strtod)
HEDDLE_FLOAT(long double, strtold)
HEDDLE_DECIMAL(int, atoi)
HEDDLE_DECIMAL(long, atol)
HEDDLE_DECIMAL(long long, atoll)
HEDDLE_LEAF(double, atof, (const char* text)) {
  return parseNumber(heddle_real_strtod, HEDDLE_CALLER, text, nullptr);
}

/// Runs the statements, which may use `pc`, before the library's function.
#define HEDDLE_BEFORE(T, name, parameters, arguments, ...)                         \
  HEDDLE_REAL(T, name, parameters);                                                \
  HEDDLE_LEAF(T, name, parameters) {                                               \
    if (const std::uintptr_t pc = HEDDLE_CALLER; running->quiet == 0) __VA_ARGS__; \
    return heddle_real_##name arguments;                                           \
  }
/// The same after it, and with its `result`.
#define HEDDLE_AFTER(T, name, parameters, arguments, ...)                          \
  HEDDLE_REAL(T, name, parameters);                                                \
  HEDDLE_LEAF(T, name, parameters) {                                               \
    T const result = heddle_real_##name arguments;                                 \
    if (const std::uintptr_t pc = HEDDLE_CALLER; running->quiet == 0) __VA_ARGS__; \
    return result;                                                                 \
  }

HEDDLE_BEFORE(int, strcasecmp, (const char* a, const char* b), (a, b),
              noteCommonStart(a, b, kUnboundedText, pc))
HEDDLE_BEFORE(int, strncasecmp, (const char* a, const char* b, std::size_t limit), (a, b, limit),
              noteCommonStart(a, b, limit, pc))
HEDDLE_AFTER(std::size_t, strspn, (const char* text, const char* set), (text, set), noteText(set, pc),
             noteText(text, pc, result + 1))
HEDDLE_AFTER(std::size_t, strcspn, (const char* text, const char* set), (text, set), noteText(set, pc),
             noteText(text, pc, result + 1))
HEDDLE_AFTER(char*, strpbrk, (const char* text, const char* set), (text, set), noteText(set, pc),
             noteText(text, pc, result == nullptr ? kUnboundedText : result - text + 1))
HEDDLE_AFTER(void*, memmem, (const char* bytes, std::size_t size, const char* part, std::size_t length),
             (bytes, size, part, length), noteArray(part, length, false, pc),
             noteArray(bytes, result == nullptr ? size : addressOf(result) - addressOf(bytes) + length, false,
                       pc))
HEDDLE_AFTER(char*, strtok_r, (char* text, const char* set, char** rest), (text, set, rest),
             noteText(set, pc), noteWritten(rest, sizeof(*rest), pc),
             result == nullptr ? void() : noteToken(result, *rest, pc))
HEDDLE_BEFORE(int, rand_r, (unsigned* seed), (seed), noteArray(seed, 1, true, pc))

HEDDLE_AFTER(std::size_t, strftime, (char* to, std::size_t room, const char* format, const tm* time),
             (to, room, format, time), noteText(format, pc), noteArray(time, 1, false, pc),
             noteWritten(to, std::min(result + 1, room), pc))
HEDDLE_BEFORE(tm*, gmtime_r, (const time_t* time, tm* parts), (time, parts), noteArray(time, 1, false, pc),
              noteArray(parts, 1, true, pc))
HEDDLE_BEFORE(tm*, localtime_r, (const time_t* time, tm* parts), (time, parts), noteArray(time, 1, false, pc),
              noteArray(parts, 1, true, pc))
HEDDLE_BEFORE(time_t, mktime, (tm * parts), (parts), noteArray(parts, 1, true, pc))

#define HEDDLE_WIDE_COPY(name)                                                                             \
  HEDDLE_BEFORE(wchar_t*, name, (wchar_t * to, const wchar_t* from, std::size_t count), (to, from, count), \
                noteArray(from, count, false, pc), noteArray(to, count, true, pc))

HEDDLE_WIDE_COPY(wmemcpy)
HEDDLE_WIDE_COPY(wmemmove)
HEDDLE_BEFORE(wchar_t*, wmemset, (wchar_t * to, wchar_t letter, std::size_t count), (to, letter, count),
              noteArray(to, count, true, pc))
HEDDLE_BEFORE(int, wmemcmp, (const wchar_t* a, const wchar_t* b, std::size_t count), (a, b, count),
              noteArray(a, count, false, pc), noteArray(b, count, false, pc))
HEDDLE_AFTER(wchar_t*, wmemchr, (const wchar_t* text, wchar_t letter, std::size_t count),
             (text, letter, count), noteArray(text, result == nullptr ? count : result - text + 1, false, pc))
HEDDLE_AFTER(std::size_t, wcslen, (const wchar_t* text), (text), noteArray(text, result + 1, false, pc))

}  // namespace heddle
