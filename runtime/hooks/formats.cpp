// Follows the formats of the printf and scanf families.
#include "runtime/hooks/formats.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {

HEDDLE_REAL(int, vsnprintf, (char*, std::size_t, const char*, va_list));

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
  [[nodiscard]] bool isWideText() const { return isWide() || is("CS"); }
};

/// Reads any letter that is not ASCII as one that means nothing in a conversion.
struct FormatCursor {
  const char* position;
  bool wide;

  char operator*() const {
    const wchar_t letter = wide ? *reinterpret_cast<const wchar_t*>(position) : *position;
    return letter >= 0 && letter < 0x80 ? static_cast<char>(letter) : '?';
  }
  char take() {
    const char letter = **this;
    position += wide ? sizeof(wchar_t) : 1;
    return letter;
  }
};

std::size_t readNumber(FormatCursor& at) {
  std::size_t number = 0;
  while (*at >= '0' && *at <= '9') number = number * 10 + (at.take() - '0');
  return number;
}

/// Moves `at` past the next conversion. Its letter is 0 if there is none.
Conversion nextConversion(FormatCursor& at, bool scans) {
  const auto skip = [&](std::string_view letters) {
    return letters.find(*at) != letters.npos && at.take() != 0;
  };
  Conversion conversion;
  while (*at != 0 && (at.take() != '%' || skip("%"))) continue;
  while (skip("-+ #0'I")) continue;
  conversion.starWidth = skip("*");
  conversion.width = readNumber(at);
  if (skip(".")) {
    conversion.starPrecision = skip("*");
    conversion.precision = readNumber(at);
  }
  conversion.allocates = scans && skip("m");
  while (skip("h")) conversion.integerSize = std::max<std::size_t>(conversion.integerSize / 2, 1);
  for (char length = *at; skip("ljztqL"); conversion.integerSize = sizeof(long))
    conversion.floatSize = conversion.isWide() || length != 'l' ? sizeof(long double) : sizeof(double);
  if (*at == 0) return {};
  if (*at == '$' || (*at >= '0' && *at <= '9')) {
    noteCaveat("the format at {line} picks its arguments by number, so what they point to is not checked");
    return {};
  }
  conversion.letter = at.take();
  if (scans && conversion.letter == '[') {
    skip("^");
    skip("]");
    while (*at != 0 && at.take() != ']') continue;
  }
  return conversion;
}

std::size_t sizeScanned(const Conversion& conversion, const void* target) {
  if (conversion.allocates || conversion.letter == 'p') return sizeof(void*);
  if (conversion.is("cC"))
    return std::max<std::size_t>(conversion.width, 1) * (conversion.isWideText() ? sizeof(wchar_t) : 1);
  if (conversion.is("sS[")) return sizeOfText(target, conversion.isWideText());
  return conversion.isFloat() ? conversion.floatSize : conversion.integerSize;
}

int printTo(char* to, std::size_t room, const char* format, va_list arguments, std::uintptr_t pc) {
  notePrinted({format}, arguments, pc);
  if (running->quiet == 0 && room != 0) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = heddle_real_vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    noteRange(to, std::min(static_cast<std::size_t>(length + 1), room), true, pc);
  }
  return heddle_real_vsnprintf(to, room, format, arguments);
}

}  // namespace

void notePrinted(Format format, va_list arguments, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  noteRange(format.text, sizeOfText(format.text, format.wide), false, pc);
  FormatCursor at{static_cast<const char*>(format.text), format.wide};
  va_list rest;
  va_copy(rest, arguments);
  for (Conversion conversion; (conversion = nextConversion(at, false)).letter != 0;) {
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
      if (conversion.is("sS") && argument != nullptr)
        noteRange(argument, sizeOfText(argument, conversion.isWideText(), conversion.precision), false, pc);
    } else if (conversion.letter != 'm') {
      break;
    }
  }
  va_end(rest);
}

void noteScanned(Format format, va_list arguments, int assigned, std::uintptr_t pc) {
  if (running->quiet != 0) return;
  noteRange(format.text, sizeOfText(format.text, format.wide), false, pc);
  FormatCursor at{static_cast<const char*>(format.text), format.wide};
  va_list rest;
  va_copy(rest, arguments);
  for (Conversion conversion; (conversion = nextConversion(at, true)).letter != 0;) {
    if (conversion.starWidth) continue;
    if (conversion.letter == 'n' ? assigned < 0 : assigned-- <= 0) break;
    void* target = va_arg(rest, void*);
    noteWritten(target, sizeScanned(conversion, target), pc);
  }
  va_end(rest);
}

/// Defines a function with `...` and its form with a `va_list`. They measure their text before they write it,
/// so that a loop which writes the same text again has changed nothing.
#define HEDDLE_VARIADIC(name, listed, call, ...)                                                \
  HEDDLE_LEAF(int, listed, (__VA_OPT__(__VA_ARGS__, ) const char* format, va_list arguments)) { \
    return call;                                                                                \
  }                                                                                             \
  HEDDLE_LEAF(int, name, (__VA_OPT__(__VA_ARGS__, ) const char* format, ...)) {                 \
    va_list arguments;                                                                          \
    va_start(arguments, format);                                                                \
    const int result = call;                                                                    \
    va_end(arguments);                                                                          \
    return result;                                                                              \
  }

HEDDLE_VARIADIC(sprintf, vsprintf, printTo(to, INT32_MAX, format, arguments, HEDDLE_CALLER), char* to)
HEDDLE_VARIADIC(snprintf, vsnprintf, printTo(to, room, format, arguments, HEDDLE_CALLER), char* to,
                std::size_t room)

}  // namespace heddle
