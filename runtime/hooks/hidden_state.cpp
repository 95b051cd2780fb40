// Routines of the C library that keep a result or a position in static storage. Their state is kept here
// instead, where races on it are seen and checkpoints restore it.
#include "runtime/hooks/hidden_state.hpp"

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <clocale>
#include <cstring>
#include <ctime>
#include <span>
#include <tuple>
#include <utility>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {
namespace {

char* strtokPosition = nullptr;
std::uint64_t hasNewTimeZone = 0;  ///< Since the first thread started.
tm brokenDownTime;
alignas(8) std::array<char, 32> timeText;

template <typename T>
T* keep(T& storage, const T& value) {
  noteRange(&storage, sizeof(T), true, hookCaller());
  auto* word = reinterpret_cast<std::uint64_t*>(&storage);
  for (const std::uint64_t bits : std::bit_cast<std::array<std::uint64_t, sizeof(T) / 8>>(value))
    setStateWord(word++, bits);
  return &storage;
}

tm* convertTime(tm* (*convert)(const time_t*, tm*), const time_t* time) {
  noteRange(time, sizeof(*time), false, hookCaller());
  tm parts{};
  return convert(time, &parts) != nullptr ? keep(brokenDownTime, parts) : nullptr;
}

template <typename Time>
char* spellTime(char* (*spell)(const Time*, char*), const Time* time) {
  noteRange(time, sizeof(Time), false, hookCaller());
  decltype(timeText) text{};
  return spell(time, text.data()) != nullptr ? keep(timeText, text)->data() : nullptr;
}

/// Of a token that has been found. It has been ended unless the text did, just before `rest`.
template <typename Letter>
Letter* noteToken(Letter* token, const Letter* rest, const Letter* delimiters) {
  constexpr bool kWide = sizeof(Letter) > 1;
  noteRange(delimiters, sizeOfText(delimiters, kWide), false, hookCaller());
  if (token == nullptr) return nullptr;
  const std::size_t size = sizeOfText(token, kWide);
  noteRange(token, size, false, hookCaller());
  if (addressOf(rest) == addressOf(token) + size) noteWritten(rest - 1, sizeof(Letter), hookCaller());
  return token;
}

template <typename Letter>
Letter** notePosition(Letter** position) {
  noteRange(position, sizeof(*position), true, hookCaller());
  return position;
}

/// The C library's own array would outlive the execution, so each change makes a new one. Returns 0.
int replaceVariable(std::string_view name, char* entry) {
  noteEnvironment(true, hookCaller());
  ++running->progress;
  if (name == "TZ" && !machine.solo) setStateWord(&hasNewTimeZone, 1);
  std::size_t count = 0;
  while (environ != nullptr && environ[count] != nullptr) ++count;
  auto** entries = static_cast<char**>(allocateInternal((count + 2) * sizeof(char*)));
  *std::remove_copy_if(environ, environ + count, entries, [&](std::string_view old) {
    return old.starts_with(name) && old.substr(name.size()).starts_with('=');
  }) = entry;
  setStateWord(&environ, addressOf(entries));
  return 0;
}

/// Makes state of what the call changes in the C library's thread-local variables. It must not allocate.
template <typename Call>
auto keepingThreadLocals(Call call) {
  const std::uintptr_t begin = running->threadPointer + modules.libcThreadLocals.offset;
  std::array<std::uint64_t, 64> before{};
  const std::span words(pointerTo<std::uint64_t>(begin),
                        std::min(before.size(), modules.libcThreadLocals.size / 8));
  std::ranges::copy(words, before.begin());
  const auto result = call();
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] != before[index])
      setStateWord(&words[index], std::exchange(words[index], before[index]));
  }
  modules.journalsThreadLocals = true;
  return result;
}

bool isVariableName(const char* name) {
  if (name != nullptr) noteText(name, hookCaller());
  if (name != nullptr && *name != 0 && std::strchr(name, '=') == nullptr) return true;
  errno = EINVAL;
  return false;
}

}  // namespace

void noteLoadOfTimeZone(std::uintptr_t pc) {
  noteEnvironment(false, pc);
  if (hasNewTimeZone != 0) refuseLateCall("a change of the time zone");
}

HEDDLE_HOOK(char*, strtok_r, (char* text, const char* delimiters, char** rest)) {
  char* token = heddle_real_strtok_r(text, delimiters, notePosition(rest));
  if (token == nullptr && *rest != nullptr) noteRange(*rest, 1, false, hookCaller());
  return noteToken(token, *rest, delimiters);
}
HEDDLE_HOOK(wchar_t*, wcstok, (wchar_t * text, const wchar_t* delimiters, wchar_t** rest)) {
  wchar_t* token = heddle_real_wcstok(text, delimiters, notePosition(rest));
  return noteToken(token, *rest, delimiters);
}
HEDDLE_HOOK(char*, strsep, (char** rest, const char* delimiters)) {
  char* token = heddle_real_strsep(notePosition(rest), delimiters);
  return noteToken(token, *rest, delimiters);
}
HEDDLE_HOOK(char*, strtok, (char* text, const char* delimiters)) {
  char* const before = strtokPosition;
  char* const token = heddle_hook_strtok_r(text, delimiters, &strtokPosition);
  setStateWord(&strtokPosition, addressOf(std::exchange(strtokPosition, before)));
  return token;
}

HEDDLE_HOOK(tm*, gmtime, (const time_t* time)) { return convertTime(gmtime_r, time); }
HEDDLE_HOOK(tm*, localtime, (const time_t* time)) {
  noteLoadOfTimeZone(hookCaller());
  return convertTime(localtime_r, time);
}
HEDDLE_HOOK(char*, ctime, (const time_t* time)) {
  noteLoadOfTimeZone(hookCaller());
  return spellTime(ctime_r, time);
}
HEDDLE_HOOK(char*, asctime, (const tm* time)) { return spellTime(asctime_r, time); }

HEDDLE_HOOK(char*, getenv, (const char* name)) {
  noteEnvironment(false, hookCaller());
  noteText(name, hookCaller());
  return heddle_real_getenv(name);
}

HEDDLE_HOOK(int, setenv, (const char* name, const char* value, int replaces)) {
  if (!isVariableName(name)) return -1;
  if (replaces == 0 && heddle_hook_getenv(name) != nullptr) return 0;
  noteText(value, hookCaller());
  auto* entry = static_cast<char*>(allocateInternal(std::strlen(name) + std::strlen(value) + 2));
  stpcpy(stpcpy(stpcpy(entry, name), "="), value);
  return replaceVariable(name, entry);
}

HEDDLE_HOOK(int, unsetenv, (const char* name)) {
  return isVariableName(name) ? replaceVariable(name, nullptr) : -1;
}

HEDDLE_HOOK(int, putenv, (char* entry)) {
  noteText(entry, hookCaller());
  const std::size_t length = std::strcspn(entry, "=");
  return replaceVariable({entry, length}, entry[length] != 0 ? entry : nullptr);
}

HEDDLE_HOOK(int, clearenv, ()) {
  noteEnvironment(true, hookCaller());
  setStateWord(&environ, 0);
  return 0;
}

HEDDLE_HOOK(locale_t, uselocale, (locale_t locale)) {
  return keepingThreadLocals([&] { return heddle_real_uselocale(locale); });
}
HEDDLE_HOOK(char*, inet_ntoa, (std::uint32_t address)) {
  return keepingThreadLocals([&] { return heddle_real_inet_ntoa(address); });
}

// glibc would free the text for an unknown code at the next call, though a checkpoint may still point to it.
HEDDLE_HOOK(char*, strerror, (int code)) {
  if (strerrordesc_np(code) != nullptr) return heddle_real_strerror(code);
  constexpr std::size_t kLongestText = 128;
  char*& text = extras().errorText;
  if (text == nullptr) text = static_cast<char*>(allocateInternal(kLongestText));
  return strerror_r(code, text, kLongestText);
}

HEDDLE_HOOK(char*, strerror_l, (int code, locale_t locale)) {
  return strerrordesc_np(code) != nullptr ? heddle_real_strerror_l(code, locale) : heddle_hook_strerror(code);
}

HEDDLE_HOOK(char*, setlocale, (int category, const char* name)) {
  if (name != nullptr && std::strcmp(name, heddle_real_setlocale(category, nullptr)) != 0)
    refuseLateCall("setlocale");
  char* chosen = heddle_real_setlocale(category, name);
  // This loads the locale's conversions now, instead of onto a heap that some call has been lent.
  std::ignore = std::mbstowcs(nullptr, "", 0);
  return chosen;
}

}  // namespace heddle
