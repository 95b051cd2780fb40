#include "runtime/memory/split_locations.hpp"

#include <algorithm>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/accesses.hpp"
#include "runtime/memory/commuting_writes.hpp"
#include "runtime/memory/load_buffering.hpp"

namespace heddle {
namespace {

/// A copy holds its value xor this, so that 0 means that its writer has not yet stored.
constexpr Value kCopyMask = 0xa5c3'96e1'7b2d'48f9;
constexpr int kCopyShift = 48;
constexpr std::size_t kMaxStores = 256;

std::vector<SplitLocation> splitLocations;

void markSplit(bool split) {
  for (const SplitLocation& location : splitLocations) {
    if (location.commutes()) continue;
    forEachWord(location.address, location.size, [&](std::uintptr_t word, std::uint8_t bytes) {
      cellAt(word).splitBytes = split ? cellAt(word).splitBytes | bytes : 0;
    });
  }
}

[[noreturn]] void needOrder() {
  machine.splitNeedsOrder = true;
  leave(Status::Stopped);
}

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
  return stores ? count > kMaxStores : !splittingPays(split.writers.size(), count);
}

Operation onCopy(Operation operation, std::size_t copy) {
  operation.address |= kVirtualBit | (copy + 1) << kCopyShift;
  operation.operand ^= kCopyMask;
  return operation;
}

/// One past the writers' stands for the initial value. With no other thread left, only what has been stored
/// can be read, and equal values are alike since none teaches anything.
std::size_t chooseCopy(const SplitLocation& split, const Operation& load) {
  const std::size_t writers = split.writers.size();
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
  if (copy == split.writers.size()) {
    if (followsStore(operation, true)) giveUpRun();
    return {.read = locationAt(locate(operation)).load()};
  }
  const Value read = perform(onCopy(operation, copy)).read;
  if (read == 0) giveUpRun();
  return {.read = read ^ kCopyMask};
}

bool isEqualStore(const Operation& operation) {
  return operation.kind == OpKind::Store && operation.action == Action::Atomic &&
         operation.address % 8 + operation.size <= 8 &&
         std::ranges::any_of(splitLocations, [](const SplitLocation& site) {
           return site.isSiteOfEqualStores() && site.address == wordAt(running->call.stackPointer);
         });
}

}  // namespace

void setSplitLocations(std::vector<SplitLocation> split) {
  markSplit(false);
  splitLocations = std::move(split);
  markSplit(true);
  machine.options.splitsLocations = !splitLocations.empty();
}

std::optional<Performed> performOnSplitLocation(const Operation& operation) {
  if (!operation.accessesMemory() || isVirtual(operation.address)) return std::nullopt;
  const auto split = std::ranges::find_if(splitLocations, [&](const SplitLocation& location) {
    return location.size != 0 && location.address < operation.address + operation.size &&
           operation.address < location.address + location.size;
  });
  if (split == splitLocations.end())
    return isEqualStore(operation) ? std::optional(performEqualStore(operation)) : std::nullopt;
  if (split->isSum()) return performOnSum(*split, operation);
  const auto writer = std::ranges::find(split->writers, running->pathHash);
  const bool stores = operation.kind == OpKind::Store;
  if (split->address != operation.address || split->size != operation.size ||
      operation.kind == OpKind::Update || operation.fresh || isOverused(*split, stores))
    needOrder();
  // The leak scan would look for a pointer in real memory, which keeps the initial value.
  if (stores &&
      (writer == split->writers.end() || operation.operand == kCopyMask ||
       kArena.contains(operation.operand % (Value{1} << kCopyShift)) || followsStore(operation, false))) {
    needOrder();
  }
  if (stores && kArena.contains(locationAt(locate(operation)).load() % (Value{1} << kCopyShift))) needOrder();
  const Performed performed =
      stores ? perform(onCopy(operation, writer - split->writers.begin())) : loadSplit(*split, operation);
  const LocationId location = locate(operation);
  watchForLoadBuffering(operation, location, stores);
  noteAtomicAccess(locationAt(location), stores, running->epoch - 1);
  machine.pruningUses.count(Pruning::ReadsFrom);
  return performed;
}

}  // namespace heddle
