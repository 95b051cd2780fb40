#include "runtime/memory/commuting_sections.hpp"

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// Journaled. No other thread runs during a section, so there is at most one.
std::uintptr_t openLock = 0;
Value unlocked = 0;

}  // namespace

Performed openSection(Split& lock, const Operation& operation) {
  requireNoOpenSection();
  const bool locks = operation.action == Action::Lock || operation.action == Action::LockShared;
  if (!locks || !operation.blocking || running->isInterruptible) breakPremise(Pruning::CommutingSections);
  setJournaled(&openLock, lock.address);
  setJournaled(&unlocked, locationAt(locate(operation)).load());
  return performInSection(operation);
}

// A read-write lock has a virtual word too.
bool isOfOpenSection(const Operation& operation) {
  return openLock != 0 && (operation.address & ~kVirtualBit) == openLock;
}

Performed performInSection(const Operation& operation) {
  const Location& location = locationAt(locate(operation));
  const Performed performed{.read = location.load(), .outcome = operation.outcome(location.load(), 0)};
  if (performed.outcome.effect == Effect::Blocks || performed.outcome.variants != 1)
    breakPremise(Pruning::CommutingSections);
  if (!isVirtual(operation.address)) noteUseOfSplit(*findSplit(openLock, 1), operation);
  if (!performed.wrote()) return performed;
  location.store(performed.outcome.written);
  if (!isVirtual(operation.address) && performed.outcome.written == unlocked) setJournaled(&openLock, 0);
  return performed;
}

void requireNoOpenSection() {
  if (openLock != 0) breakPremise(Pruning::CommutingSections);
}

void noteUnseenAccesses() {
  if (openLock != 0) machine.brokenPremises |= bitOf(Pruning::CommutingSections);
}

}  // namespace heddle
