// Routines of the C library that keep a result or a position in static storage, or that move the caller's
// data. Their state is kept here instead, where races on it are seen and checkpoints restore it.
#include <bit>
#include <cstring>
#include <ctime>

#include "runtime/core/checkpoints.hpp"
#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

char* strtokPosition = nullptr;
tm brokenDownTime;

tm* convertTime(tm* (*convert)(const time_t*, tm*), const time_t* time) {
  noteRange(&brokenDownTime, sizeof(tm), true, hookCaller());
  tm result{};
  if (convert(time, &result) == nullptr) return nullptr;
  auto* word = reinterpret_cast<Word*>(&brokenDownTime);
  for (const std::uint64_t value : std::bit_cast<std::array<std::uint64_t, sizeof(tm) / 8>>(result))
    setJournaled(word++, value);
  return &brokenDownTime;
}

}  // namespace

HEDDLE_HOOK(char*, strtok, (char* text, const char* delimiters)) {
  noteRange(&strtokPosition, sizeof(char*), true, hookCaller());
  char* position = strtokPosition;
  char* token = strtok_r(text, delimiters, &position);
  setJournaled(&strtokPosition, addressOf(position));
  return token;
}

HEDDLE_HOOK(tm*, gmtime, (const time_t* time)) { return convertTime(gmtime_r, time); }
HEDDLE_HOOK(tm*, localtime, (const time_t* time)) { return convertTime(localtime_r, time); }

HEDDLE_HOOK(void, qsort, (void* items, std::size_t count, std::size_t size, void* compare)) {
  if (count > 1) noteRange(items, count * size, true, hookCaller());
  heddle_real_qsort(items, count, size, compare);
}

}  // namespace heddle
