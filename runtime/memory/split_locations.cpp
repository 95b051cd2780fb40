#include "runtime/memory/split_locations.hpp"

#include <algorithm>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/commuting_sections.hpp"
#include "runtime/memory/commuting_writes.hpp"
#include "runtime/memory/paired_counts.hpp"
#include "runtime/memory/unordered_stores.hpp"

namespace heddle {
namespace {

std::vector<Split> splits;

bool leavesMemoryBehind(const Split& split) {
  return split.pruning == Pruning::ReadsFrom || split.pruning == Pruning::PairedCounts;
}

void markSplit(bool marks) {
  for (const Split& split : splits) {
    if (!leavesMemoryBehind(split)) continue;
    forEachWord(split.address, split.size, [&](std::uintptr_t word, std::uint8_t bytes) {
      cellAt(word).splitBytes = marks ? cellAt(word).splitBytes | bytes : 0;
    });
  }
}

bool overlaps(const Split& split, std::uintptr_t address, std::size_t size) {
  return split.size != 0 && split.address < address + size && address < split.address + split.size;
}

bool isEqualStore(const Operation& operation) {
  return operation.kind == OpKind::Store && operation.action == Action::Atomic &&
         operation.address % 8 + operation.size <= 8 && std::ranges::any_of(splits, [](const Split& site) {
           return site.pruning == Pruning::EqualStores && site.address == wordAt(running->call.stackPointer);
         });
}

std::optional<Performed> performByPruning(const Operation& operation) {
  if (!operation.accessesMemory()) return std::nullopt;
  if (isOfOpenSection(operation)) return performInSection(operation);
  if (isVirtual(operation.address)) return std::nullopt;
  Split* split = findSplit(operation.address, operation.size);
  if (split == nullptr)
    return isEqualStore(operation) ? std::optional(performEqualStore(operation)) : std::nullopt;
  if (split->address != operation.address || split->size != operation.size) breakPremise(split->pruning);
  switch (split->pruning) {
    case Pruning::ReadsFrom: return performOnCopies(*split, operation);
    case Pruning::UnorderedAdditions: return performOnSum(operation);
    case Pruning::PairedCounts: return performIfPaired(*split, operation);
    case Pruning::CommutingSections: return openSection(*split, operation);
    default: breakPremise(split->pruning);
  }
}

}  // namespace

std::optional<std::size_t> Split::placeOfRunning() const {
  const auto found = std::ranges::find(threads, running->pathHash);
  return found == threads.end() ? std::nullopt : std::optional(found - threads.begin());
}

void setSplitLocations(const std::vector<SplitLocation>& split) {
  markSplit(false);
  splits.clear();
  for (const SplitLocation& location : split)
    splits.emplace_back(Split{location}).pairs.resize(location.threads.size());
  markSplit(true);
  machine.options.splitsLocations = !splits.empty();
}

Split* findSplit(std::uintptr_t address, std::size_t size) {
  const auto found =
      std::ranges::find_if(splits, [&](const Split& split) { return overlaps(split, address, size); });
  return found == splits.end() ? nullptr : &*found;
}

std::optional<Performed> performOnSplitLocation(const Operation& operation) {
  const std::optional<Performed> performed = performByPruning(operation);
  if (!performed) requireNoOpenSection();
  return performed;
}

void checkSplitsAfter(const Operation& operation, const Performed& performed) {
  requireOrderWithEqualStores(operation);
  if (Split* count = findSplit(operation.address, operation.size))
    requireOrderWithPairs(*count, operation, performed);
}

void notePlainAccessOfSplit(std::uintptr_t word) {
  for (const Split& split : splits) {
    if (leavesMemoryBehind(split) && overlaps(split, word, sizeof(Word)))
      machine.brokenPremises |= bitOf(split.pruning);
  }
}

void breakPremise(Pruning pruning) {
  machine.brokenPremises |= bitOf(pruning);
  leave(Status::Stopped);
}

// To the check of symmetry it is a plain write. A loop that has one has never stuttered.
void noteWriteWithoutEvent(const Operation& operation) {
  if (machine.observer != nullptr) machine.observer->onAccess({operation.address, operation.size, true});
  noteAtomicAccess(locationAt(locate(operation)), true, running->epoch);
  noteUnseenWrite(operation.address, operation.size);
  ++running->progress;
}

void noteUseOfSplit(Split& split, const Operation& operation) {
  if (split.uses == kMostUsesOfSplit || locationAt(locate(operation)).overlapped) breakPremise(split.pruning);
  setJournaled(&split.uses, split.uses + 1);
  machine.pruningUses.count(split.pruning);
  noteWriteWithoutEvent(operation);
}

}  // namespace heddle
