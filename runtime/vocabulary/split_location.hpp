// A location whose operations are not tried in every order. The lemma of its pruning says how.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "runtime/vocabulary/prunings.hpp"

namespace heddle {

/// Those that are withdrawn one by one. The other that splits is `ReadsFrom`.
inline constexpr std::array kCommutingPrunings{Pruning::UnorderedAdditions, Pruning::EqualStores,
                                               Pruning::PairedCounts, Pruning::CommutingSections,
                                               Pruning::OrderedArrivals};

struct SplitLocation {
  Pruning pruning = Pruning::ReadsFrom;
  /// `EqualStores` has no size, and stands for all locations to which the call that returns here stores.
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  std::vector<std::uint64_t> threads;  ///< The path hashes of those that store, pair their counts or arrive.
};

/// Each access of a sum is checked against all before it.
inline constexpr std::size_t kMostAccessesOfSum = 256;

/// Of a count, a lock or a barrier in one execution. A loop of operations that are no events has no other
/// end.
inline constexpr std::size_t kMostUsesOfSplit = 4096;

/// Whether a reference count with this value has an owner, and is far from overflowing.
inline bool isHeldCount(std::uint64_t value) { return value >= 1 && value < 1U << 29; }

/// Splitting trades the orders of W writers for W + 1 choices at each load.
inline bool splittingPays(std::size_t writers, std::size_t loads) {
  const auto choices = static_cast<double>(writers + 1);
  return writers >= 3 && static_cast<double>(loads) * std::log(choices) <= std::lgamma(choices);
}

}  // namespace heddle
