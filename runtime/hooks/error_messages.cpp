// The C library's routines that print a message and then exit, which they would do behind Heddle's back.
#include <err.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/hooks/formats.hpp"
#include "runtime/hooks/hook.hpp"

namespace heddle {

extern "C" void heddle_hook_exit(int status);

namespace {

void warnAndExit(void (*warn)(const char*, va_list), int status, const char* format, va_list arguments) {
  if (format != nullptr) notePrinted({format}, arguments, hookCaller());
  warn(format, arguments);
  heddle_hook_exit(status);
}

/// For `error` and `error_at_line`, which take no `va_list`.
template <typename Print>
void reportError(int status, const char* format, va_list arguments, Print print) {
  notePrinted({format}, arguments, hookCaller());
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) >= 0) print(text), std::free(text);
  if (status != 0) heddle_hook_exit(status);
}

}  // namespace

HEDDLE_HOOK(void, verr, (int status, const char* format, va_list arguments)) {
  warnAndExit(vwarn, status, format, arguments);
}
HEDDLE_HOOK(void, verrx, (int status, const char* format, va_list arguments)) {
  warnAndExit(vwarnx, status, format, arguments);
}

#define HEDDLE_WITH_LIST(name, call, ...)                           \
  HEDDLE_HOOK(void, name, (__VA_ARGS__, const char* format, ...)) { \
    va_list arguments;                                              \
    va_start(arguments, format);                                    \
    call;                                                           \
    va_end(arguments);                                              \
  }

HEDDLE_WITH_LIST(err, heddle_hook_verr(status, format, arguments), int status)
HEDDLE_WITH_LIST(errx, heddle_hook_verrx(status, format, arguments), int status)
HEDDLE_WITH_LIST(error,
                 reportError(status, format, arguments,
                             [&](const char* text) { heddle_real_error(0, number, "%s", text); }),
                 int status, int number)
HEDDLE_WITH_LIST(error_at_line,
                 reportError(status, format, arguments,
                             [&](const char* text) {
                               heddle_real_error_at_line(0, number, file, line, "%s", text);
                             }),
                 int status, int number, const char* file, unsigned line)

}  // namespace heddle
