#include "runtime/memory/racy_accesses.hpp"

#include "runtime/memory/accesses.hpp"
#include "runtime/memory/suppressions.hpp"

namespace heddle {
namespace {

template <Value kFrom, Value kTo>
Operation turnRacyLock(Action action, Value operand) {
  return {.kind = OpKind::Update,
          .blocking = true,
          .fresh = true,
          .action = action,
          .size = 4,
          .address = kVirtualBit,
          .operand = operand,
          .transition = [](const Operation&, Value read, std::uint32_t) {
            return Outcome{.written = kTo, .effect = read == kFrom ? Effect::Writes : Effect::Blocks};
          }};
}

}  // namespace

bool isRacy(std::uintptr_t address, std::size_t size) {
  bool racy = false;
  forEachWord(address, size, [&](std::uintptr_t word, std::uint8_t bytes) {
    racy = racy || (cellAt(word).racyBytes & bytes) != 0;
  });
  return racy;
}

bool isWhollyRacy(std::uintptr_t address, std::size_t size) {
  bool racy = machine.options.hasRacyBytes;
  if (racy) {
    forEachWord(address, size, [&](std::uintptr_t word, std::uint8_t bytes) {
      racy = racy && (bytes & ~cellAt(word).racyBytes) == 0;
    });
  }
  return racy;
}

bool makeRacy(std::uintptr_t address, std::size_t size) {
  bool added = false;
  forEachWord(address, size, [&](std::uintptr_t word, std::uint8_t bytes) {
    added = added || (bytes & ~cellAt(word).racyBytes) != 0;
    cellAt(word).racyBytes |= bytes;
  });
  machine.options.hasRacyBytes = true;
  return added;
}

void switchIfRacy(const MemoryAccess& access) {
  if (!isRacy(access.address, access.size)) return;
  const bool callIsKnown = running->call.stackPointer != 0 && wordAt(running->call.stackPointer) == access.pc;
  perform(turnRacyLock<0, 0>(access.writes ? Action::RacyWrite : Action::RacyRead, access.address),
          callIsKnown && !access.writes ? LoopPoint::Yes : LoopPoint::No);
  checkRacyAccess(access, false);
}

std::optional<Performed> performOnRacyBytes(const Operation& operation, LoopPoint loopPoint) {
  if (!operation.accessesMemory() || operation.action > Action::CompareExchange ||
      isVirtual(operation.address) || !isRacy(operation.address, operation.size)) {
    return std::nullopt;
  }
  // The lock stands for the operation where a loop's iterations are compared.
  Operation lock = turnRacyLock<0, 1>(Action::Internal, mix(operation.address, operation.operand));
  lock.expected = operation.expected;
  lock.continuesStep = operation.continuesStep;
  handToHost(lock, loopPoint);

  Operation latest = operation;
  latest.fresh = latest.continuesStep = true;
  const Performed performed = handToHost(latest, LoopPoint::No);
  const MemoryAccess access{operation.address, operation.size, performed.wrote(),
                            wordAt(running->call.stackPointer)};
  noteRacyAtomicAccess(access, performed.read);
  checkRacyAccess(access, true);

  Operation unlock = turnRacyLock<1, 0>(Action::Internal, 0);
  unlock.continuesStep = true;
  handToHost(unlock, LoopPoint::No);
  return performed;
}

}  // namespace heddle
