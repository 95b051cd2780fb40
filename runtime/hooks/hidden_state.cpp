// Routines of the C library that keep a result or a position in static storage, or that move the caller's
// data. Their state is kept here instead, where races on it are seen and checkpoints restore it.
#include <bit>
#include <cstring>
#include <ctime>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

char* strtokPosition = nullptr;
tm brokenDownTime;
alignas(8) std::array<char, 32> timeText;
/// Stands for the environment, which is the C library's.
char environment = 0;

template <typename T>
T* keep(T& storage, const T& value) {
  noteRange(&storage, sizeof(T), true, hookCaller());
  auto* word = reinterpret_cast<Word*>(&storage);
  for (const std::uint64_t bits : std::bit_cast<std::array<std::uint64_t, sizeof(T) / 8>>(value))
    setJournaled(word++, bits);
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

}  // namespace

HEDDLE_HOOK(char*, strtok, (char* text, const char* delimiters)) {
  noteRange(&strtokPosition, sizeof(char*), true, hookCaller());
  noteText(delimiters, hookCaller());
  char* position = strtokPosition;
  char* token = strtok_r(text, delimiters, &position);
  setJournaled(&strtokPosition, addressOf(position));
  if (token != nullptr) noteToken(token, position, hookCaller());
  return token;
}

HEDDLE_HOOK(tm*, gmtime, (const time_t* time)) { return convertTime(gmtime_r, time); }
HEDDLE_HOOK(tm*, localtime, (const time_t* time)) { return convertTime(localtime_r, time); }
HEDDLE_HOOK(char*, ctime, (const time_t* time)) { return spellTime(ctime_r, time); }
HEDDLE_HOOK(char*, asctime, (const tm* time)) { return spellTime(asctime_r, time); }

HEDDLE_HOOK(char*, getenv, (const char* name)) {
  noteRange(&environment, 1, false, hookCaller());
  return heddle_real_getenv(name);
}
HEDDLE_HOOK(int, setenv, (const char* name, const char* value, int replaces)) {
  noteRange(&environment, 1, true, hookCaller());
  return heddle_real_setenv(name, value, replaces);
}
HEDDLE_HOOK(int, unsetenv, (const char* name)) {
  noteRange(&environment, 1, true, hookCaller());
  return heddle_real_unsetenv(name);
}

HEDDLE_HOOK(void, qsort, (void* items, std::size_t count, std::size_t size, void* compare)) {
  if (count > 1) noteRange(items, count * size, true, hookCaller());
  heddle_real_qsort(items, count, size, compare);
}

}  // namespace heddle
