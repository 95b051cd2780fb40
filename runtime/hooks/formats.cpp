// The printf and scanf families.
#include "runtime/hooks/formats.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {

HEDDLE_REAL(int, vsnprintf, (char*, std::size_t, const char*, va_list));
HEDDLE_REAL(int, vfprintf, (FILE*, const char*, va_list));

namespace {

struct Conversion {
  std::size_t width = 0;
  std::size_t precision = kUnboundedText;
  std::size_t integerSize = sizeof(int);
  std::size_t floatSize = sizeof(float);
  bool starWidth = false;
  bool starPrecision = false;
  bool allocates = false;
  char letter = 0;

  [[nodiscard]] bool is(std::string_view letters) const { return letters.find(letter) != letters.npos; }
  [[nodiscard]] bool isFloat() const { return is("aAeEfFgG"); }
  [[nodiscard]] bool isWide() const { return integerSize > sizeof(int); }
};

std::size_t readNumber(const char*& at) {
  std::size_t number = 0;
  for (; *at >= '0' && *at <= '9'; ++at) number = number * 10 + (*at - '0');
  return number;
}

/// Moves `at` past the next conversion. Its letter is 0 if there is none.
Conversion nextConversion(const char*& at, bool scans) {
  const auto skip = [&](std::string_view letters) {
    return letters.find(*at) != letters.npos && ++at != nullptr;
  };
  Conversion conversion;
  while (*at != 0 && (*at++ != '%' || skip("%"))) continue;
  while (skip("-+ #0'I")) continue;
  conversion.starWidth = skip("*");
  conversion.width = readNumber(at);
  if (skip(".")) {
    conversion.starPrecision = skip("*");
    conversion.precision = readNumber(at);
  }
  conversion.allocates = scans && skip("m");
  while (skip("h")) conversion.integerSize = std::max<std::size_t>(conversion.integerSize / 2, 1);
  for (; skip("ljztqL"); conversion.integerSize = sizeof(long))
    conversion.floatSize = conversion.isWide() || at[-1] != 'l' ? sizeof(long double) : sizeof(double);
  if (*at == 0 || *at == '$' || (*at >= '0' && *at <= '9')) return {};
  conversion.letter = *at++;
  if (scans && conversion.letter == '[') {
    skip("^");
    skip("]");
    while (*at != 0 && *at++ != ']') continue;
  }
  return conversion;
}

std::size_t sizeScanned(const Conversion& conversion, const void* target) {
  if (conversion.allocates || conversion.letter == 'p') return sizeof(void*);
  if (conversion.letter == 'c') return std::max<std::size_t>(conversion.width, 1);
  if (conversion.is("s[")) return std::strlen(static_cast<const char*>(target)) + 1;
  return conversion.isFloat() ? conversion.floatSize : conversion.integerSize;
}

int printTo(FILE* stream, const char* format, va_list arguments, std::uintptr_t pc) {
  notePrinted(format, arguments, pc);
  return heddle_real_vfprintf(stream, format, arguments);
}

int printTo(char* to, std::size_t room, const char* format, va_list arguments, std::uintptr_t pc) {
  notePrinted(format, arguments, pc);
  if (running->quiet == 0 && room != 0) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = heddle_real_vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    noteRange(to, std::min(static_cast<std::size_t>(length + 1), room), true, pc);
  }
  return heddle_real_vsnprintf(to, room, format, arguments);
}

template <typename Source>
int scanFrom(int (*scan)(Source, const char*, va_list), Source source, const char* format, va_list arguments,
             std::uintptr_t pc) {
  if constexpr (std::is_same_v<Source, FILE*>) {
    noteInput();
  } else {
    noteText(source, pc);
  }
  va_list copy;
  va_copy(copy, arguments);
  const int assigned = scan(source, format, copy);
  va_end(copy);
  noteScanned(format, arguments, assigned, pc);
  return assigned;
}

}  // namespace

void notePrinted(const char* format, va_list arguments, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  noteText(format, pc);
  va_list rest;
  va_copy(rest, arguments);
  for (Conversion conversion; (conversion = nextConversion(format, false)).letter != 0;) {
    if (conversion.starWidth) va_arg(rest, int);
    if (conversion.starPrecision) {
      const int precision = va_arg(rest, int);
      conversion.precision = precision < 0 ? kUnboundedText : precision;
    }
    if (conversion.isFloat() && conversion.floatSize == sizeof(long double)) {
      va_arg(rest, long double);
    } else if (conversion.isFloat()) {
      va_arg(rest, double);
    } else if (conversion.is("diouxXbBcCsSpn")) {
      const char* argument = va_arg(rest, const char*);
      if (conversion.letter == 'n') noteRange(argument, conversion.integerSize, true, pc);
      if (conversion.letter == 's' && !conversion.isWide() && argument != nullptr)
        noteText(argument, pc, conversion.precision);
    } else if (conversion.letter != 'm') {
      break;
    }
  }
  va_end(rest);
}

void noteScanned(const char* format, va_list arguments, int assigned, std::uintptr_t pc) {
  if (running->quiet != 0) return;
  noteText(format, pc);
  va_list rest;
  va_copy(rest, arguments);
  for (Conversion conversion; (conversion = nextConversion(format, true)).letter != 0;) {
    if (conversion.starWidth) continue;
    if (conversion.letter == 'n' ? assigned < 0 : assigned-- <= 0) break;
    void* target = va_arg(rest, void*);
    noteWritten(target, sizeScanned(conversion, target), pc);
  }
  va_end(rest);
}

/// Defines a function with `...` and its twin with a `va_list`. Both return `call`.
#define HEDDLE_VARIADIC(name, twin, call, ...)                                                               \
  HEDDLE_LEAF(int, twin, (__VA_OPT__(__VA_ARGS__, ) const char* format, va_list arguments)) { return call; } \
  HEDDLE_LEAF(int, name, (__VA_OPT__(__VA_ARGS__, ) const char* format, ...)) {                              \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    const int result = call;                                                                                 \
    va_end(arguments);                                                                                       \
    return result;                                                                                           \
  }

HEDDLE_VARIADIC(printf, vprintf, printTo(stdout, format, arguments, HEDDLE_CALLER))
HEDDLE_VARIADIC(fprintf, vfprintf, printTo(stream, format, arguments, HEDDLE_CALLER), FILE* stream)
HEDDLE_VARIADIC(sprintf, vsprintf, printTo(to, INT32_MAX, format, arguments, HEDDLE_CALLER), char* to)
HEDDLE_VARIADIC(snprintf, vsnprintf, printTo(to, room, format, arguments, HEDDLE_CALLER), char* to,
                std::size_t room)

// glibc's headers rename these for each edition of C.
#define HEDDLE_SCANS(edition)                                                                         \
  HEDDLE_REAL(int, edition##vsscanf, (const char*, const char*, va_list));                            \
  HEDDLE_REAL(int, edition##vfscanf, (FILE*, const char*, va_list));                                  \
  HEDDLE_VARIADIC(edition##sscanf, edition##vsscanf,                                                  \
                  scanFrom(heddle_real_##edition##vsscanf, text, format, arguments, HEDDLE_CALLER),   \
                  const char* text)                                                                   \
  HEDDLE_VARIADIC(edition##fscanf, edition##vfscanf,                                                  \
                  scanFrom(heddle_real_##edition##vfscanf, stream, format, arguments, HEDDLE_CALLER), \
                  FILE* stream)

HEDDLE_SCANS(__isoc99_)
HEDDLE_SCANS(__isoc23_)

}  // namespace heddle
