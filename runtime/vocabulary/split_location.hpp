// A location whose stores or additions are left unordered. In runtime/memory, split_locations.hpp and
// summed_locations.hpp say how.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace heddle {

struct SplitLocation {
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  std::vector<std::uint64_t> writers;  ///< The path hashes of those that store.

  [[nodiscard]] bool isSum() const { return writers.empty(); }
};

/// Each access of a sum is checked against all before it.
inline constexpr std::size_t kMostAccessesOfSum = 256;

/// Splitting trades the orders of W writers for W + 1 choices at each load.
inline bool splittingPays(std::size_t writers, std::size_t loads) {
  const auto choices = static_cast<double>(writers + 1);
  return writers >= 3 && static_cast<double>(loads) * std::log(choices) <= std::lgamma(choices);
}

}  // namespace heddle
