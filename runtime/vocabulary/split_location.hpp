// A location whose stores or additions are left unordered. In runtime/memory, split_locations.hpp and
// commuting_writes.hpp say how.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace heddle {

struct SplitLocation {
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  std::vector<std::uint64_t> writers;  ///< The path hashes of those that store.

  [[nodiscard]] bool commutes() const { return writers.empty(); }
  [[nodiscard]] bool isSum() const { return commutes() && size != 0; }
  /// It stands for all locations to which the call that returns to `address` stores.
  [[nodiscard]] bool isSiteOfEqualStores() const { return commutes() && size == 0; }
};

/// Each access of a sum is checked against all before it.
inline constexpr std::size_t kMostAccessesOfSum = 256;

/// Splitting trades the orders of W writers for W + 1 choices at each load.
inline bool splittingPays(std::size_t writers, std::size_t loads) {
  const auto choices = static_cast<double>(writers + 1);
  return writers >= 3 && static_cast<double>(loads) * std::log(choices) <= std::lgamma(choices);
}

}  // namespace heddle
