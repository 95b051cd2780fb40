#include "runtime/memory/summed_locations.hpp"

#include "runtime/loops/visits.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/access_records.hpp"

namespace heddle {
namespace {

[[noreturn]] void needOrderOfAdditions() {
  machine.sumNeedsOrder = true;
  leave(Status::Stopped);
}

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
  const Performed performed = handToHost(operation, LoopPoint::Yes);
  requireOrderWithOtherKind(operation, false);
  noteAtomicAccess(locationAt(running->location), false, running->epoch - 1);
  return performed;
}

// To the check of symmetry it is a plain write. A loop that adds has never stuttered.
Performed addToSum(const Operation& operation) {
  const Location& location = locationAt(locate(operation));
  requireOrderWithOtherKind(operation, true);
  if (machine.observer != nullptr) machine.observer->onAccess({operation.address, operation.size, true});
  noteAtomicAccess(location, true, running->epoch);
  noteUnseenWrite(operation.address, operation.size);
  ++running->progress;
  const Performed performed{.read = location.load(), .outcome = operation.outcome(location.load(), 0)};
  location.store(performed.outcome.written);
  machine.pruningUses.count(Pruning::UnorderedAdditions);
  return performed;
}

bool discardsResultOf(const Operation& operation) {
  Thread& self = *running;
  self.pending = &operation;
  const OutsideTest outside;
  return discardsResult(self);
}

}  // namespace

Performed performOnSum(const SplitLocation& sum, const Operation& operation) {
  if (sum.address != operation.address || sum.size != operation.size || operation.fresh)
    needOrderOfAdditions();
  if (operation.kind == OpKind::Load) return loadSum(operation);
  if (!operation.adds || !discardsResultOf(operation)) needOrderOfAdditions();
  return addToSum(operation);
}

}  // namespace heddle
