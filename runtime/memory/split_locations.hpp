// Reads-from equivalence for a location that many threads only store to.
//
// Each writer stores to a copy of its own, and a load chooses a copy, so the stores are never ordered. That
// allows every real behaviour and perhaps more, so a violation has to be confirmed without it.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

struct SplitLocation {
  std::uintptr_t address = 0;
  std::uint32_t size = 0;
  std::vector<std::uint64_t> writers;  ///< Their path hashes.
};

/// Splitting trades the orders of W writers for W + 1 choices at each load.
bool splittingPays(std::size_t writers, std::size_t loads);

/// Replaces all earlier ones.
void setSplitLocations(std::vector<SplitLocation> split);

/// Empty if the operation is not on a split location.
std::optional<Performed> performOnSplitLocation(const Operation& operation);

}  // namespace heddle
