#include "runtime/memory/commuting_writes.hpp"

#include <unordered_set>

#include "runtime/loops/visits.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/memory/commuting_sections.hpp"
#include "runtime/memory/load_buffering.hpp"

namespace heddle {
namespace {

/// In place of a record's size.
constexpr std::uint8_t kEqualStore = 0;

[[noreturn]] void needOrderOfAdditions() { breakPremise(Pruning::UnorderedAdditions); }
[[noreturn]] void needOrderOfStores() { breakPremise(Pruning::EqualStores); }

// A loop that adds has to be caught by its number of accesses. A location that overlaps another does not keep
// all its records.
void requireOrderWithOtherKind(const Operation& operation, bool adds) {
  if (locationAt(locate(operation)).overlapped) needOrderOfAdditions();
  std::size_t accesses = 0;
  for (std::uint32_t index = cellAt(operation.address).atomic; index != 0;
       index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if ((record.bytes >> operation.address % 8 & 1) == 0) continue;
    if (++accesses >= kMostAccessesOfSum || (record.writes != adds && isConcurrent(record, running->id)))
      needOrderOfAdditions();
  }
}

Performed loadSum(const Operation& operation) {
  requireNoOpenSection();
  const Performed performed = handToHost(operation, LoopPoint::Yes);
  requireOrderWithOtherKind(operation, false);
  noteAtomicAccess(locationAt(running->location), false, running->epoch - 1);
  return performed;
}

Performed writeAtOnce(const Operation& operation, const Location& location) {
  noteWriteWithoutEvent(operation);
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

}  // namespace

Performed performOnSum(const Operation& operation) {
  if (operation.fresh) needOrderOfAdditions();
  if (operation.kind == OpKind::Load) return loadSum(operation);
  if (!operation.adds || !discardsResultOf(operation)) needOrderOfAdditions();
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
      needOrderOfStores();
  }
  if (location.overlapped) needOrderOfStores();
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
        needOrderOfStores();
    }
  });
}

}  // namespace heddle
