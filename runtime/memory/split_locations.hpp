// The locations whose operations the graph search does not try in every order, and which pruning has each.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

struct Split : SplitLocation {
  // Journaled.
  std::uint64_t uses = 0;
  std::uint64_t isObserved = 0;      ///< See paired_counts.hpp.
  std::vector<std::uint64_t> pairs;  ///< Likewise, for each of `threads`.

  /// The running thread's place in `threads`.
  [[nodiscard]] std::optional<std::size_t> placeOfRunning() const;
};

/// Replaces all earlier ones.
void setSplitLocations(const std::vector<SplitLocation>& split);
/// One that overlaps these bytes, or null.
Split* findSplit(std::uintptr_t address, std::size_t size);

/// Empty if the operation has to be an event after all.
std::optional<Performed> performOnSplitLocation(const Operation& operation);
/// Call after each such event that accesses real memory.
void checkSplitsAfter(const Operation& operation, const Performed& performed);
/// For a plain access to bytes of a split location whose value in memory is not the real one.
void notePlainAccessOfSplit(std::uintptr_t word);

/// Stops the running thread, and has the search start again without the pruning.
[[noreturn]] void breakPremise(Pruning pruning);
/// Records an operation that writes and is no event, and leaves memory to the caller.
void noteWriteWithoutEvent(const Operation& operation);
/// The same, counted as a use of the location and of its pruning.
void noteUseOfSplit(Split& split, const Operation& operation);

}  // namespace heddle
