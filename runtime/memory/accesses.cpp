#include "runtime/memory/accesses.hpp"

#include <array>
#include <utility>

#include "runtime/loops/endless_steps.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/access_faults.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/memory/bulk_accesses.hpp"
#include "runtime/memory/dead_locals.hpp"
#include "runtime/memory/forgotten_reads.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/long_lists.hpp"
#include "runtime/memory/racy_accesses.hpp"
#include "runtime/memory/split_locations.hpp"
#include "runtime/scripted/explicit_steps.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {

Pool<AccessRecord> accessRecords;
Pool<LoggedWrite> writeLog;
std::uint32_t settledWrites = 0;

namespace {

/// Each leaves records, which a long computation would pile up.
constexpr std::uint32_t kMaxScopeEndsInStep = 100;

/// Only of steps in bulk.
RepeatedAccesses repeatedAccesses;

inline void noteForeignPage(ShadowPage& page, Range part, const MemoryAccess& access, bool atomic) {
  if (!page.exposed) [[unlikely]] {
    page.exposed = true;
    page.owner->exposedPages.push_back(page.address);
  }
  const Thread& owner = *page.owner;
  if (owner.status == Status::Finished || (owner.pending != nullptr && owner.pending->kind == OpKind::End))
      [[unlikely]]
    reportUseAfterThread(access, atomic, owner);
  if (page.hasDeadBytes(part.begin, part.size())) checkDeadLocals(page, part, access, atomic);
}

/// Of the access's bytes in `part`, which lie in one granule.
[[gnu::always_inline]] inline void checkGranule(ShadowPage& page, Range part, const MemoryAccess& access,
                                                bool atomic) {
  if (page.bars(part.begin, part.size())) [[unlikely]]
    reportBarredAccess(access, atomic, part.begin);
  if (page.owner == nullptr) return;
  if (page.owner != running) return noteForeignPage(page, part, access, atomic);
  if (page.hasDeadBytes(part.begin, part.size())) [[unlikely]]
    checkOwnDeadLocals(page, part, access, atomic);
}

void checkGranules(const MemoryAccess& access, bool atomic) {
  forEachPage({access.address, access.address + std::min(access.size, ~access.address)},
              [&](ShadowPage& page, Range part) {
                for (std::uintptr_t at = part.begin, end = 0; at < part.end; at = end) {
                  end = std::min(part.end, alignUp(at + 1, ShadowPage::kGranuleBytes));
                  checkGranule(page, {at, end}, access, atomic);
                }
                // A wild length has to crash before it fills the shadow.
                static_cast<void>(*pointerTo<volatile char>(part.begin));
              });
}

/// Calls `visit(record)` for each access to those bytes of the cell that does not happen before now.
/// Returns how many records it has looked at.
template <typename Visit>
std::uint32_t forEachConcurrent(const ShadowPage& page, const Cell& cell, std::uint8_t bytes, Visit visit) {
  std::uint32_t length = 0;
  for (std::uint32_t index : {page.plainList(cell), (cell.atomicBytes & bytes) != 0 ? cell.atomic : 0}) {
    for (; index != 0; index = accessRecords[index].next, ++length) {
      const AccessRecord& record = accessRecords[index];
      if ((record.bytes & bytes) != 0 && isConcurrent(record, running->id)) visit(record);
    }
  }
  return length;
}

/// Counts the ends of one local at one address. Another thread can't have learnt of any but the first.
bool endsOftenInStep(const MemoryAccess& variable) {
  struct Count {
    std::uint64_t key;
    std::uint32_t ends;
  };
  static Count inStep{};
  inStep = {machine.stepsTaken, inStep.key == machine.stepsTaken ? inStep.ends + 1 : 0};
  if (inStep.ends < kMaxScopeEndsInStep) return false;
  static std::array<Count, 1024> counts{};
  const std::uint64_t key = mix(mix(variable.pc, variable.address), machine.stepsTaken);
  Count& count = counts[(key >> 32) % counts.size()];
  count = {key, count.key == key ? count.ends + 1 : 0};
  return count.ends >= kMaxScopeEndsInStep;
}

/// Returns its length.
inline std::uint32_t checkList(std::uint32_t head, const MemoryAccess& access, std::uint8_t bytes,
                               bool atomic) {
  std::uint32_t length = 0;
  for (; head != 0; head = accessRecords[head].next, ++length) {
    const AccessRecord& record = accessRecords[head];
    if ((record.bytes & bytes) != 0 && (access.writes || record.writes) &&
        isConcurrent(record, running->id) && machine.options.reportsRaces) {
      reportRace(access, atomic, record);
    }
  }
  return length;
}

/// Of the record's bytes, those on which a race is explored and not reported. The end of a lifetime has none.
inline std::uint8_t excusedBytes(const Cell& cell, const AccessRecord& record) {
  return record.boundary <= Boundary::Allocation ? cell.racyBytes : 0;
}

// A write supersedes the records that it covers: each happens before it, or there was a race. One that was
// excused stays, for the end of the lifetime to meet.
inline void notePlainWord(ShadowPage& page, const MemoryAccess& access, std::uintptr_t word,
                          std::uint8_t bytes) {
  const Thread& self = *running;
  Cell& cell = page.cell(word);
  if ((cell.splitBytes & bytes) != 0 && cell.atomic != 0) [[unlikely]]
    notePlainAccessOfSplit(word);
  const std::uint32_t head = page.plainList(cell);
  std::uint32_t own = 0;
  std::uint32_t length = 0;
  // A read looks for its own records, which are no older than its thread, and for writes.
  const std::uint32_t onlyWritesBelow = access.writes ? 0 : self.firstRecord;
  for (std::uint32_t index = head, after = 0; index != 0; index = after, ++length) {
    const AccessRecord& record = accessRecords[index];
    after = record.next;
    if (index < onlyWritesBelow && skipsReads(record)) [[unlikely]] {
      after = earlierWrites[index];
    } else if (record.thread == self.id) {
      if (record.boundary != Boundary::None) continue;
      if (record.epoch == self.epoch && (bytes & ~record.bytes) == 0 && record.writes >= access.writes)
        return;
      if (record.bytes == bytes && record.writes == access.writes) own = index;
    } else if ((record.bytes & bytes & ~excusedBytes(cell, record)) != 0 &&
               (access.writes || record.writes) && isConcurrent(record, self.id) &&
               machine.options.reportsRaces) {
      reportRace(access, false, record);
    }
  }
  if ((cell.atomicBytes & bytes) != 0) {
    if (checkList(cell.atomic, access, bytes, false) > kLongList && access.writes)
      dropAtomicRecords(cell, bytes);
  }

  std::uint32_t next = head;
  std::uint32_t atomics = cell.atomic;
  if (access.writes) {
    if (isInBulk() && !cell.readByRule) [[unlikely]] {
      ++running->progress;
    } else {
      writeLog.push({word, wordAt(word), 0, self.id, bytes});
    }
    if ((cell.atomicBytes & ~bytes) == 0) atomics = 0;
    while (next != 0 && (accessRecords[next].bytes & ~bytes) == 0) {
      if (cell.racyBytes != 0 && isConcurrent(accessRecords[next], self.id)) break;
      if (next == own) own = 0;
      next = accessRecords[next].next;
    }
  }
  countWord();
  if (own != 0) {
    AccessRecord& record = accessRecords[own];
    setJournaled(&record, pack(self.epoch, record.next));
    setJournaled(&record.origin, originOf(access.pc));
    if (next != cell.plain || atomics != cell.atomic) setJournaled(&cell, pack(next, atomics));
  } else {
    const std::uint32_t added =
        addPlainRecord({self.epoch, next, originOf(access.pc), self.id, bytes, access.writes});
    setJournaled(&cell, pack(added, atomics));
  }
  if (length > kLongList) [[unlikely]]
    dropFinishedRecords(cell, bytes, access.writes);
}

// It also drops the records that this access stands for, or each would walk past all before it.
[[gnu::noinline]] void refuseMixedSizes(const Location& location, Cell& cell, std::uint8_t bytes,
                                        bool writes) {
  AccessRecord* previous = nullptr;
  for (std::uint32_t index = cell.atomic; index != 0; index = accessRecords[index].next) {
    AccessRecord& record = accessRecords[index];
    const bool differs = !record.isOfAtomic(bytes, location.size);
    const bool concurrent = isConcurrent(record, running->id);
    if ((record.bytes & bytes) != 0 && differs && (writes || record.writes) && concurrent)
      refuse(
          "concurrent atomic accesses of different sizes to the same memory are not modelled: access it at "
          "one size");
    if (differs || concurrent || record.writes > writes) {
      previous = &record;
    } else if (previous != nullptr) {
      setJournaled(previous, pack(previous->epoch, record.next));
    } else {
      setJournaled(&cell, pack(cell.plain, record.next));
    }
  }
}

void notePlainWords(const MemoryAccess& access) {
  expectWords(access.size / 8);
  machine.sweptPages += access.size / kPageBytes;
  forEachPage({access.address, access.address + access.size}, [&](ShadowPage& page, Range part) {
    if (isInBulk() && noteInBulk(page, part, access)) return;
    forEachWord(part.begin, part.size(),
                [&](std::uintptr_t word, std::uint8_t bytes) { notePlainWord(page, access, word, bytes); });
  });
}

}  // namespace

void notePlainAccess(const MemoryAccess& access) {
  if (++machine.plainAccesses >= machine.watchFrom) [[unlikely]]
    watchLongStep(access);
  if (inRule()) [[unlikely]]
    return noteRuleAccess(access);
  if (machine.options.hasRacyBytes && !machine.solo) [[unlikely]] {
    switchIfRacy(access);
    countScheduledAccess();
  }
  if (machine.observer != nullptr) [[unlikely]]
    machine.observer->onAccess(access);
  if (access.address % 8 + access.size <= 8) {
    const std::uintptr_t word = alignDown(access.address, 8);
    const auto bytes = static_cast<std::uint8_t>(((1U << access.size) - 1) << access.address % 8);
    if (isInBulk() && repeatedAccesses.repeats(word, bytes, access.writes)) [[unlikely]]
      return;
    ShadowPage& page = shadowPage(access.address);
    checkGranule(page, {access.address, access.address + access.size}, access, false);
    if (machine.solo) return noteSoloAccess(access);
    if (isInBulk() && noteInBulk(page, {access.address, access.address + access.size}, access)) [[unlikely]]
      return;
    return notePlainWord(page, access, word, bytes);
  }
  checkGranules(access, false);
  if (machine.solo) return noteSoloAccess(access);
  notePlainWords(access);
}

void noteRacyAtomicAccess(const MemoryAccess& access, Value replaced) {
  checkGranules(access, true);
  if (!access.writes) return notePlainWords(access);
  // The log has to see what the write replaced.
  void* bytes = pointerTo(access.address);
  const Value written = toValue(bytes, access.size);
  fromValue(replaced, bytes, access.size);
  notePlainWords(access);
  fromValue(written, bytes, access.size);
}

void noteAtomicAccess(const Location& location, bool writes, EventId epoch) {
  const Thread& self = *running;
  const MemoryAccess access{location.address, location.size, writes};
  const std::uint64_t origin = originOf(wordAt(self.call.stackPointer));
  const auto note = [&](const ShadowPage& page, Cell& cell, std::uint8_t bytes)
      __attribute__((always_inline)) {
    checkList(page.plainList(cell), access, bytes, true);
    if (location.overlapped) [[unlikely]]
      refuseMixedSizes(location, cell, bytes, writes);
    const auto sizeClass = static_cast<std::uint8_t>(std::min(location.size, 255U));
    const AccessRecord record{epoch,  cell.atomic, origin,         self.id,  bytes,
                              writes, true,        Boundary::None, sizeClass};
    setJournaled(&cell, pack(cell.plain, addRecord(record)));
  };
  if (location.address % 8 + location.size <= 8) {
    checkGranule(const_cast<ShadowPage&>(*location.page), {access.address, access.address + access.size},
                 access, true);
    return note(*location.page, *location.cell,
                static_cast<std::uint8_t>(((1U << location.size) - 1) << location.address % 8));
  }
  checkGranules(access, true);
  forEachWord(location.address, location.size,
              [&](std::uintptr_t word, std::uint8_t bytes) { note(shadowPage(word), cellAt(word), bytes); });
}

void noteUnseenWrite(std::uintptr_t address, std::size_t size) {
  if (running->quiet != 0 || machine.solo || inRule()) return;
  if (isInBulk()) repeatedAccesses.forget({address, address + size});
  forEachWord(address, size, [](std::uintptr_t word, std::uint8_t bytes) {
    writeLog.push({word, wordAt(word), 0, running->id, bytes});
  });
}

void forgetReads(std::uintptr_t word) {
  if (machine.observer != nullptr) machine.observer->onForgetReads({word, word + 8});
  repeatedAccesses.forget({word, word + 8});
  Cell& cell = cellAt(word);
  AccessRecord* previous = nullptr;
  for (std::uint32_t index = cell.plain; index != 0; index = accessRecords[index].next) {
    AccessRecord& record = accessRecords[index];
    if (record.thread != running->id || record.writes) {
      previous = &record;
      continue;
    }
    if (machine.findsLoopsByStates) noteForgottenRead(word, record.origin);
    if (previous != nullptr) {
      setJournaled(previous, pack(previous->epoch, record.next));
    } else {
      setJournaled(&cell, pack(record.next, cell.atomic));
    }
  }
}

// Its bytes do not change, so loops and rules see no write.
void noteScopeEnd(const MemoryAccess& object, Boundary boundary) {
  const Thread& self = *running;
  if (inRule() || !machine.options.reportsRaces || machine.options.switchesExplicitly) return;
  if (boundary == Boundary::ScopeEnd) markAsDead({object.address, object.address + object.size});
  if (machine.solo || (boundary == Boundary::ScopeEnd && endsOftenInStep(object))) return;
  if (isInBulk()) repeatedAccesses.forget({object.address, object.address + object.size});
  if (machine.observer != nullptr && boundary != Boundary::ThreadEnd)
    machine.observer->onImplicitWrite({object.address, object.address + object.size});
  AccessRecord mark{self.epoch, 0, originOf(object.pc), self.id, 0xff, true, false, boundary};
  const std::uint32_t shared = addRecord(mark);
  forEachPage({object.address, object.address + object.size}, [&](ShadowPage& page, Range part) {
    if (page.bulk != 0) [[unlikely]] {
      exposeBulk(page, part);
      forgetBulk(page, part);
    }
    const bool isWhole = part.size() == kPageBytes;
    const bool isPrivate = page.owner == &self && !page.exposed;
    if (!isWhole || page.cells != nullptr) {
      forEachWord(part.begin, part.size(), [&](std::uintptr_t word, std::uint8_t bytes) {
        Cell& cell = bytes == 0xff && page.cells != nullptr ? cellAsItIs(page, word) : page.cell(word);
        const auto report = [&](const AccessRecord& use) { reportEarlyEnd(boundary, word, use); };
        const bool isLong = !isPrivate && forEachConcurrent(page, cell, bytes, report) > kLongList;
        std::uint32_t head = isWhole ? 0 : shared;
        if (bytes != 0xff) {
          mark.bytes = bytes;
          mark.next = page.plainList(cell);
          while (mark.next != 0 && (accessRecords[mark.next].bytes & ~bytes) == 0)
            mark.next = accessRecords[mark.next].next;
          head = addRecord(mark);
        }
        if (head != cell.plain) setJournaled(&cell, pack(head, cell.atomic));
        if (isLong) [[unlikely]] {
          dropFinishedRecords(cell, bytes, true);
          dropAtomicRecords(cell, bytes);
        }
      });
    }
    if (isWhole) setJournaled(&page.wholeRecord, shared);
  });
}

// An access that comes later finds that the thread has ended, and so needs no record.
void noteThreadEnd() {
  // Pages may yet be exposed in other executions.
  if (machine.observer != nullptr)
    machine.observer->onImplicitWrite({running->stack.begin, running->region.end});
  for (const std::uintptr_t page : running->exposedPages)
    noteScopeEnd({page, kPageBytes, true}, Boundary::ThreadEnd);
}

void noteRelease(Range block) {
  endStep();
  if (machine.observer != nullptr) machine.observer->onImplicitWrite(block);
  if (isInBulk()) repeatedAccesses.forget(block);
  const bool isLogged = !isInBulk();
  forEachPage(machine.solo ? Range{} : block, [&](ShadowPage& page, Range part) {
    if (page.bulk != 0) exposeBulk(page, part);
    // A page without cells has only its whole record, which is checked with its first word.
    const std::uintptr_t end = page.cells != nullptr ? part.end : part.begin + 1;
    for (std::uintptr_t word = part.begin; word < end; word += 8) {
      const Cell cell = page.cells != nullptr ? cellAsItIs(page, word) : Cell{};
      forEachConcurrent(page, cell, 0xff, [&](const AccessRecord& use) { reportEarlyRelease(word, use); });
      if ((isLogged && cell.plain != 0 && accessRecords[cell.plain].boundary == Boundary::None) ||
          cell.readByRule)
        writeLog.push({word, wordAt(word), 0, running->id, 0xff});
    }
  });
  setBarred(block, ShadowPage::kFreed);
  settledWrites = writeLog.size();
}

bool isShared(std::uintptr_t word, std::uint8_t bytes, ThreadId owner) {
  for (std::uint32_t index = cellAt(word).plain; index != 0; index = accessRecords[index].next) {
    if (accessRecords[index].thread != owner && (accessRecords[index].bytes & bytes) != 0) return true;
  }
  return false;
}

}  // namespace heddle
