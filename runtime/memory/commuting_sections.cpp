#include "runtime/memory/commuting_sections.hpp"

#include "runtime/loops/visits.hpp"
#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// Journaled. No other thread runs during a section, so there is at most one.
std::uintptr_t openLock = 0;

bool locks(const Operation& operation) {
  return operation.action == Action::Lock || operation.action == Action::LockShared;
}

Performed performAtOnceOnLock(const Operation& operation) {
  const Location& location = locationAt(locate(operation));
  const Performed performed{.read = location.load(), .outcome = operation.outcome(location.load(), 0)};
  if (performed.outcome.effect == Effect::Blocks) breakPremise(Pruning::CommutingSections);
  if (!isVirtual(operation.address)) noteUseOfSplit(*findSplit(openLock, 1), operation);
  if (performed.wrote()) location.store(performed.outcome.written);
  return performed;
}

}  // namespace

Performed openSection(Split& lock, const Operation& operation) {
  requireNoOpenSection();
  if (!locks(operation) || !operation.blocking || running->isInterruptible || !machine.options.reportsRaces ||
      !isSectionInSight(*running))
    breakPremise(Pruning::CommutingSections);
  setJournaled(&openLock, lock.address);
  return performAtOnceOnLock(operation);
}

// A read-write lock has a virtual word too.
bool isOfOpenSection(const Operation& operation) {
  return openLock != 0 && (operation.address & ~kVirtualBit) == openLock;
}

// The analysis of its code has stopped at the first unlock, so that has to end it.
Performed performInSection(const Operation& operation) {
  if (operation.action != Action::Unlock && operation.action != Action::Internal)
    breakPremise(Pruning::CommutingSections);
  const Performed performed = performAtOnceOnLock(operation);
  if (operation.action == Action::Unlock) setJournaled(&openLock, 0);
  return performed;
}

void requireNoOpenSection() {
  if (openLock != 0) breakPremise(Pruning::CommutingSections);
}

}  // namespace heddle
