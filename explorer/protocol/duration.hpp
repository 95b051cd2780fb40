// Lengths of time as options, scripts and reports spell them: `500ms`, `1s`.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

struct TimeUnit {
  std::string_view suffix;
  std::string_view name;  ///< As in `std::chrono`.
  std::int64_t nanoseconds;
};

inline constexpr std::array<TimeUnit, 6> kTimeUnits = {{{"h", "hours", 3'600'000'000'000},
                                                        {"min", "minutes", 60'000'000'000},
                                                        {"s", "seconds", 1'000'000'000},
                                                        {"ms", "milliseconds", 1'000'000},
                                                        {"us", "microseconds", 1000},
                                                        {"ns", "nanoseconds", 1}}};

inline constexpr std::int64_t kLongestDuration = 100'000 * kTimeUnits.front().nanoseconds;
inline constexpr std::string_view kDurationShape =
    "a duration from 1ns to 100000h: a whole number with ns, us, ms, s, min or h, such as 500ms";

/// The largest that divides it.
constexpr const TimeUnit& unitOf(std::int64_t nanoseconds) {
  const TimeUnit* unit = kTimeUnits.data();
  while (nanoseconds % unit->nanoseconds != 0) ++unit;
  return *unit;
}

inline std::string formatDuration(std::int64_t nanoseconds) {
  const TimeUnit& unit = unitOf(nanoseconds);
  return std::to_string(nanoseconds / unit.nanoseconds).append(unit.suffix);
}

inline std::optional<std::int64_t> parseDuration(std::string_view text) {
  std::int64_t count = 0;
  const char* suffix = std::from_chars(text.begin(), text.end(), count).ptr;
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.suffix == std::string_view(suffix, text.end()) && count > 0 &&
        count <= kLongestDuration / unit.nanoseconds)
      return count * unit.nanoseconds;
  }
  return std::nullopt;
}

}  // namespace heddle
