// The lists by which `--disable` and a script's header name prunings.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "runtime/vocabulary/prunings.hpp"

namespace heddle {

/// Of `all`, or of names with commas between them. Empty if one is unknown.
inline std::optional<PruningSet> pruningsNamed(std::string_view list) {
  if (list == "all") return kAllPrunings;
  PruningSet named = 0;
  for (std::size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
    end = std::min(list.find(',', begin), list.size());
    const auto row = std::ranges::find(kPrunings, list.substr(begin, end - begin), &PruningRow::name);
    if (row == kPrunings.end()) return std::nullopt;
    named |= bitOf(static_cast<Pruning>(row - kPrunings.begin()));
  }
  return named;
}

inline std::string pruningNames(PruningSet set, std::string_view separator = ",") {
  std::string list;
  for (std::size_t row = 0; row < kPrunings.size(); ++row) {
    if ((set >> row & 1) != 0) list.append(list.empty() ? "" : separator).append(kPrunings[row].name);
  }
  return list;
}

}  // namespace heddle
