// The lengths of stall that are tried, and the other dates.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/time_model.hpp"

namespace heddle {

/// A little over a year.
inline constexpr Nanoseconds kLongestStall = 40'000'000'000'000'000;
inline constexpr Nanoseconds kShortestStall = 1000;

/// In tenths of each power of ten.
inline constexpr auto kRungs = std::to_array<Nanoseconds>({10, 11, 12, 15, 20, 25, 30, 40, 50, 60, 80});

/// The other dates are so far apart: longer than any stall, so a deadline from the set-up has passed in them
/// all. It was picked so that each bit which a stall changes varies among them, in a reading of any unit, in
/// a `tm` and in the text of the usual formats.
inline constexpr Nanoseconds kDateStride = 204'171'433'445'561'582;
inline constexpr std::size_t kOtherDates = 20;

/// The lengths that a stall may have, from 0. The last is just within the patience.
inline std::vector<Nanoseconds> ladderOf(const Settings& settings) {
  const Nanoseconds longest =
      std::min(kLongestStall, settings.patience.value_or(2 * kLongestStall) / 100 * 99);
  std::vector<Nanoseconds> ladder{0};
  Nanoseconds tenth = kShortestStall / 10;
  for (; tenth * 10 <= longest; tenth *= 10) {
    for (const Nanoseconds rung : kRungs) {
      if (rung * tenth <= longest) ladder.push_back(rung * tenth);
    }
  }
  tenth /= 10;
  if (longest >= kShortestStall && longest / tenth * tenth != ladder.back())
    ladder.push_back(longest / tenth * tenth);
  return ladder;
}

}  // namespace heddle
