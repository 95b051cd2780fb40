#include "runtime/memory/commuting_writes.hpp"

#include <unordered_set>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/memory/load_buffering.hpp"

namespace heddle {
namespace {

/// In place of a record's size.
constexpr std::uint8_t kEqualStore = 0;

[[noreturn]] void needOrderOfWrites() {
  machine.commutingNeedsOrder = true;
  leave(Status::Stopped);
}

// A loop that adds has to be caught by its number of accesses. A location that overlaps another does not keep
// all its records.
void requireOrderWithOtherKind(const Operation& operation, bool adds) {
  if (locationAt(locate(operation)).overlapped) needOrderOfWrites();
  std::size_t accesses = 0;
  for (std::uint32_t index = cellAt(operation.address).atomic; index != 0;
       index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if ((record.bytes >> operation.address % 8 & 1) == 0) continue;
    if (++accesses >= kMostAccessesOfSum || (record.writes != adds && isConcurrent(record, running->id)))
      needOrderOfWrites();
  }
}

Performed loadSum(const Operation& operation) {
  const Performed performed = handToHost(operation, LoopPoint::Yes);
  requireOrderWithOtherKind(operation, false);
  noteAtomicAccess(locationAt(running->location), false, running->epoch - 1);
  return performed;
}

// To the check of symmetry it is a plain write. A loop that has one has never stuttered.
Performed writeAtOnce(const Operation& operation, const Location& location) {
  if (machine.observer != nullptr) machine.observer->onAccess({operation.address, operation.size, true});
  noteAtomicAccess(location, true, running->epoch);
  noteUnseenWrite(operation.address, operation.size);
  ++running->progress;
  const Performed performed{.read = location.load(), .outcome = operation.outcome(location.load(), 0)};
  location.store(performed.outcome.written);
  return performed;
}

Performed addToSum(const Operation& operation) {
  requireOrderWithOtherKind(operation, true);
  machine.pruningUses.count(Pruning::UnorderedAdditions);
  return writeAtOnce(operation, locationAt(locate(operation)));
}

/// In any execution so far. It only spares the look at other words.
std::unordered_set<std::uintptr_t>& wordsWithEqualStores() {
  static auto& words = *new std::unordered_set<std::uintptr_t>;
  return words;
}

bool discardsResultOf(const Operation& operation) {
  Thread& self = *running;
  self.pending = &operation;
  const OutsideTest outside;
  return discardsResult(self);
}

}  // namespace

Performed performOnSum(const SplitLocation& sum, const Operation& operation) {
  if (sum.address != operation.address || sum.size != operation.size || operation.fresh) needOrderOfWrites();
  if (operation.kind == OpKind::Load) return loadSum(operation);
  if (!operation.adds || !discardsResultOf(operation)) needOrderOfWrites();
  return addToSum(operation);
}

// All stores that no other follows have the value in memory, since each new one has to match it.
Performed performEqualStore(const Operation& operation) {
  const LocationId id = locate(operation);
  const Location& location = locationAt(id);
  std::size_t accesses = 0;
  for (std::uint32_t index = location.cell->atomic; index != 0; index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if ((record.bytes >> operation.address % 8 & 1) == 0) continue;
    const bool commutes = record.sizeClass == kEqualStore && location.load() == operation.operand;
    if (++accesses >= kMostAccessesOfSum || (!commutes && isConcurrent(record, running->id)))
      needOrderOfWrites();
  }
  if (location.overlapped) needOrderOfWrites();
  watchForLoadBuffering(operation, id, true);
  const Performed performed = writeAtOnce(operation, location);
  accessRecords[location.cell->atomic].sizeClass = kEqualStore;
  machine.pruningUses.count(Pruning::EqualStores);
  const OutsideTest outside;
  wordsWithEqualStores().insert(alignDown(operation.address, 8));
  return performed;
}

void requireOrderWithEqualStores(const Operation& operation) {
  forEachWord(operation.address, operation.size, [](std::uintptr_t word, std::uint8_t bytes) {
    if (const OutsideTest outside; !wordsWithEqualStores().contains(word)) return;
    for (std::uint32_t index = cellAt(word).atomic; index != 0; index = accessRecords[index].next) {
      const AccessRecord& record = accessRecords[index];
      if (record.sizeClass == kEqualStore && (record.bytes & bytes) != 0 && isConcurrent(record, running->id))
        needOrderOfWrites();
    }
  });
}

}  // namespace heddle
