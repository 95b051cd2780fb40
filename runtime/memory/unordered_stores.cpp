#include "runtime/memory/unordered_stores.hpp"

#include <algorithm>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/load_buffering.hpp"

namespace heddle {
namespace {

/// A copy holds its value xor this, so that 0 means that its writer has not yet stored.
constexpr Value kCopyMask = 0xa5c3'96e1'7b2d'48f9;
constexpr int kCopyShift = 48;
constexpr std::size_t kMaxStores = 256;

[[noreturn]] void needOrder() { breakPremise(Pruning::ReadsFrom); }

[[noreturn]] void giveUpRun() {
  machine.program.futile = true;
  leave(Status::Stopped);
}

bool followsStore(const Operation& operation, bool ownCounts) {
  for (std::uint32_t index = cellAt(operation.address).atomic; index != 0;
       index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if (!record.writes || (record.bytes >> operation.address % 8 & 1) == 0) continue;
    if (record.thread == running->id ? ownCounts : record.epoch < machine.happensBefore[record.thread])
      return true;
  }
  return false;
}

// The copies hide a loop from the check for spins, so one has to be caught by its number of accesses.
bool isOverused(const SplitLocation& split, bool stores) {
  std::size_t count = 1;
  for (std::uint32_t index = cellAt(split.address).atomic; index != 0; index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if (record.writes == stores && (record.bytes >> split.address % 8 & 1) != 0) ++count;
  }
  return stores ? count > kMaxStores : !splittingPays(split.threads.size(), count);
}

Operation onCopy(Operation operation, std::size_t copy) {
  operation.address |= kVirtualBit | (copy + 1) << kCopyShift;
  operation.operand ^= kCopyMask;
  return operation;
}

/// One past the writers' stands for the initial value. With no other thread left, only what has been stored
/// can be read, and equal values are alike since none teaches anything.
std::size_t chooseCopy(const SplitLocation& split, const Operation& load) {
  const std::size_t writers = split.threads.size();
  const bool isAlone = othersAreJoined();
  const auto valueOf = [&](std::size_t copy) { return locationAt(locate(onCopy(load, copy))).load(); };
  const auto mayBeRead = [&](std::size_t copy) {
    if (!isAlone) return true;
    const Value value = valueOf(copy);
    std::size_t first = 0;
    while (value != 0 && valueOf(first) != value) ++first;
    return value != 0 && first == copy;
  };
  std::size_t choices = isAlone ? 0 : 1;
  for (std::size_t copy = 0; copy < writers; ++copy) choices += mayBeRead(copy) ? 1 : 0;
  const auto transition = [](const Operation& choice, Value, std::uint32_t) {
    return Outcome{.variants = static_cast<std::uint32_t>(choice.operand)};
  };
  const Operation choice{.kind = OpKind::Choose,
                         .action = Action::Internal,
                         .operand = std::max<std::size_t>(choices, 1),
                         .transition = transition};
  std::size_t copy = 0;
  for (std::size_t passed = perform(choice).variant; copy < writers && (!mayBeRead(copy) || passed-- != 0);)
    ++copy;
  return copy;
}

Performed loadSplit(const SplitLocation& split, const Operation& operation) {
  const std::size_t copy = chooseCopy(split, operation);
  if (copy == split.threads.size()) {
    if (followsStore(operation, true)) giveUpRun();
    return {.read = locationAt(locate(operation)).load()};
  }
  const Value read = perform(onCopy(operation, copy)).read;
  if (read == 0) giveUpRun();
  return {.read = read ^ kCopyMask};
}

}  // namespace

Performed performOnCopies(const Split& split, const Operation& operation) {
  const auto writer = split.placeOfRunning();
  const bool stores = operation.kind == OpKind::Store;
  if (split.address != operation.address || split.size != operation.size ||
      operation.kind == OpKind::Update || operation.fresh || isOverused(split, stores))
    needOrder();
  // The leak scan would look for a pointer in real memory, which keeps the initial value.
  if (stores &&
      (!writer || operation.operand == kCopyMask ||
       kArena.contains(operation.operand % (Value{1} << kCopyShift)) || followsStore(operation, false))) {
    needOrder();
  }
  if (stores && kArena.contains(locationAt(locate(operation)).load() % (Value{1} << kCopyShift))) needOrder();
  const Performed performed = stores ? perform(onCopy(operation, *writer)) : loadSplit(split, operation);
  const LocationId location = locate(operation);
  watchForLoadBuffering(operation, location, stores);
  noteAtomicAccess(locationAt(location), stores, running->epoch - 1);
  machine.pruningUses.count(Pruning::ReadsFrom);
  return performed;
}

}  // namespace heddle
