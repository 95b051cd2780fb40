#include "runtime/memory/accesses.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "runtime/loops/endless_steps.hpp"
#include "runtime/scripted/explicit_steps.hpp"
#include "runtime/machine/fiber.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/machine/modules.hpp"
#include "runtime/memory/racy_accesses.hpp"
#include "runtime/scripted/scheduled_threads.hpp"

namespace heddle {

Pool<AccessRecord> accessRecords;
Pool<LoggedWrite> writeLog;
std::uint32_t settledWrites = 0;

namespace {

constexpr std::uint64_t kTraceBit = std::uint64_t{1} << 63;
/// In the origin of a write that stands for the end of a local's scope.
constexpr std::uint64_t kScopeEndBit = std::uint64_t{1} << 62;
/// Only this much of a local is watched once its scope has ended.
constexpr std::size_t kWatchedLocalBytes = 256;
/// Each leaves records, which a long computation would pile up.
constexpr std::uint32_t kMaxScopeEndsInStep = 100;

constexpr std::uint64_t pack(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

inline bool isConcurrent(const AccessRecord& record, ThreadId self) {
  return record.thread != self && record.epoch >= machine.happensBefore[record.thread];
}

inline std::uint64_t originOf(std::uintptr_t pc) {
  return machine.options.keepsTraces ? kTraceBit | saveTrace() : pc;
}

Backtrace stackFrom(std::uint64_t origin) {
  if ((origin & kTraceBit) != 0) return loadTrace(static_cast<std::uint32_t>(origin));
  return {Frame{.pc = (origin & ~kScopeEndBit) - 1}};
}

const char* deed(bool writes, bool atomic) {
  if (atomic) return writes ? "atomic write" : "atomic read";
  return writes ? "write" : "read";
}

Remark remarkOn(const AccessRecord& record, const std::string& text) {
  return {text, stackFrom(record.origin), record.thread, record.atomic ? record.epoch + 1 : record.epoch};
}

[[gnu::noinline]] void reportRace(const MemoryAccess& access, bool atomic, const AccessRecord& other) {
  // ctype<char>::narrow, which std::regex calls, fills a cache in libstdc++ with no lock.
  if (access.size == 1 && modules.cppLibrary.contains(access.address)) return;
  if (machine.options.switchesExplicitly) return noteConflict(other.thread, other.epoch);
  if ((other.origin & kScopeEndBit) != 0) {
    fail({.kind = ViolationKind::UseAfterFree,
          .message = fmt::format("{} of another thread's local after its scope has ended",
                                 deed(access.writes, atomic)),
          .remarks = {remarkOn(other, "{thread} leaves this scope without waiting for that access")}});
  }
  Fault fault{.kind = ViolationKind::DataRace,
              .message = fmt::format("{} of {{variable}} races with another thread's {}",
                                     deed(access.writes, atomic), deed(other.writes, other.atomic)),
              .address = access.address,
              .size = access.size};
  fault.remarks.push_back(remarkOn(other, fmt::format("the other {}, by {{thread}}; nothing orders the two",
                                                      deed(other.writes, other.atomic))));
  fail(std::move(fault));
}

[[gnu::noinline, noreturn]] void reportUseAfterFree(const MemoryAccess& access, bool atomic) {
  fail({.kind = ViolationKind::UseAfterFree,
        .message = fmt::format("{} of {{variable}} after it was freed", deed(access.writes, atomic)),
        .address = access.address,
        .size = access.size,
        .remarks = describeBlock(access.address)});
}

[[gnu::noinline, noreturn]] void reportEarlyScopeEnd(std::uintptr_t word, const AccessRecord& use) {
  fail({.kind = ViolationKind::UseAfterFree,
        .message = "{variable} goes out of scope while another thread may still use it",
        .address = word + static_cast<unsigned>(__builtin_ctz(use.bytes)),
        .size = static_cast<std::size_t>(__builtin_popcount(use.bytes)),
        .remarks = {remarkOn(use, fmt::format("this {} by {{thread}} does not happen before that",
                                              deed(use.writes, use.atomic)))}});
}

/// Counts the ends of one local at one address. Another thread can't have learnt of any but the first.
bool endsOftenInStep(const MemoryAccess& variable) {
  struct Count {
    std::uint64_t key;
    std::uint32_t ends;
  };
  static std::array<Count, 1024> counts{};
  const std::uint64_t key = mix(mix(variable.pc, variable.address), machine.stepsTaken);
  Count& count = counts[(key >> 32) % counts.size()];
  count = {key, count.key == key ? count.ends + 1 : 0};
  return count.ends >= kMaxScopeEndsInStep;
}

inline std::uint32_t addRecord(const AccessRecord& record) {
  if (accessRecords.empty()) [[unlikely]]
    accessRecords.push({});
  accessRecords.push(record);
  return accessRecords.size() - 1;
}

inline void checkList(std::uint32_t head, const MemoryAccess& access, std::uint8_t bytes, bool atomic) {
  for (; head != 0; head = accessRecords[head].next) {
    const AccessRecord& record = accessRecords[head];
    if ((record.bytes & bytes) != 0 && (access.writes || record.writes) &&
        isConcurrent(record, running->id) && machine.options.reportsRaces) {
      reportRace(access, atomic, record);
    }
  }
}

// A write supersedes the records that it covers: each happens before it, or there was a race.
inline void notePlainWord(Cell& cell, const MemoryAccess& access, std::uintptr_t word, std::uint8_t bytes) {
  const Thread& self = *running;
  std::uint32_t own = 0;
  for (std::uint32_t index = cell.plain; index != 0; index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    if (record.thread == self.id) {
      if (record.epoch == self.epoch && (bytes & ~record.bytes) == 0 && record.writes >= access.writes &&
          (record.origin & kScopeEndBit) == 0) {
        return;
      }
      if (record.bytes == bytes && record.writes == access.writes) own = index;
    } else if ((record.bytes & bytes & ~cell.racyBytes) != 0 && (access.writes || record.writes) &&
               isConcurrent(record, self.id) && machine.options.reportsRaces) {
      reportRace(access, false, record);
    }
  }
  if ((cell.atomicBytes & bytes) != 0) {
    if ((cell.splitBytes & bytes) != 0 && cell.atomic != 0) machine.splitNeedsOrder = true;
    checkList(cell.atomic, access, bytes, false);
  }

  std::uint32_t next = cell.plain;
  std::uint32_t atomics = cell.atomic;
  if (access.writes) {
    writeLog.push({word, wordAt(word), 0, self.id, bytes});
    if ((cell.atomicBytes & ~bytes) == 0) atomics = 0;
    while (next != 0 && (accessRecords[next].bytes & ~bytes) == 0) {
      if (next == own) own = 0;
      next = accessRecords[next].next;
    }
  }
  if (own != 0) {
    AccessRecord& record = accessRecords[own];
    setJournaled(&record, pack(self.epoch, record.next));
    setJournaled(&record.origin, originOf(access.pc));
    if (next != cell.plain || atomics != cell.atomic) setJournaled(&cell, pack(next, atomics));
    return;
  }
  const std::uint32_t added =
      addRecord({self.epoch, next, originOf(access.pc), self.id, bytes, access.writes});
  setJournaled(&cell, pack(added, atomics));
}

[[gnu::noinline]] void refuseMixedSizes(const Location& location, const Cell& cell, std::uint8_t bytes,
                                        bool writes) {
  for (std::uint32_t index = cell.atomic; index != 0; index = accessRecords[index].next) {
    const AccessRecord& record = accessRecords[index];
    const bool differs = record.bytes != bytes || record.sizeClass != std::min(location.size, 255U);
    if ((record.bytes & bytes) != 0 && differs && (writes || record.writes) &&
        isConcurrent(record, running->id)) {
      refuse("concurrent atomic accesses of different sizes to the same memory are not modelled");
    }
  }
}

inline void notePlainWords(const MemoryAccess& access) {
  forEachWord(access.address, access.size, [&](std::uintptr_t word, std::uint8_t bytes) {
    // A wild length has to crash before it fills the shadow.
    static_cast<void>(*pointerTo<volatile char>(word));
    notePlainWord(cellAt(word), access, word, bytes);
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
    ShadowPage& page = shadowPage(access.address);
    if (page.isFreed(access.address)) [[unlikely]]
      reportUseAfterFree(access, false);
    if (machine.solo) return;
    const auto bytes = static_cast<std::uint8_t>(((1U << access.size) - 1) << access.address % 8);
    return notePlainWord(page.cell(access.address), access, alignDown(access.address, 8), bytes);
  }
  if (shadowPage(access.address).isFreed(access.address)) reportUseAfterFree(access, false);
  if (machine.solo) return;
  notePlainWords(access);
}

void noteRacyAtomicAccess(const MemoryAccess& access, Value replaced) {
  if (shadowPage(access.address).isFreed(access.address)) reportUseAfterFree(access, true);
  if (!access.writes) return notePlainWords(access);
  // The log has to see what the write replaced.
  void* bytes = pointerTo(access.address);
  const Value written = toValue(bytes, access.size);
  fromValue(replaced, bytes, access.size);
  notePlainWords(access);
  fromValue(written, bytes, access.size);
}

void noteAtomicAccess(const Location& location, bool writes) {
  const Thread& self = *running;
  const MemoryAccess access{location.address, location.size, writes};
  if (location.page->isFreed(location.address)) [[unlikely]]
    reportUseAfterFree(access, true);
  const std::uint64_t origin = originOf(wordAt(self.call.stackPointer));
  const auto note = [&](Cell& cell, std::uint8_t bytes) {
    checkList(cell.plain, access, bytes, true);
    if (location.overlapped) [[unlikely]]
      refuseMixedSizes(location, cell, bytes, writes);
    const auto sizeClass = static_cast<std::uint8_t>(std::min(location.size, 255U));
    const std::uint32_t added =
        addRecord({self.epoch - 1, cell.atomic, origin, self.id, bytes, writes, true, sizeClass});
    setJournaled(&cell, pack(cell.plain, added));
  };
  if (location.address % 8 + location.size <= 8) {
    return note(*location.cell,
                static_cast<std::uint8_t>(((1U << location.size) - 1) << location.address % 8));
  }
  forEachWord(location.address, location.size,
              [&](std::uintptr_t word, std::uint8_t bytes) { note(cellAt(word), bytes); });
}

void noteUnseenWrite(std::uintptr_t address, std::size_t size) {
  if (running->quiet != 0 || machine.solo || inRule()) return;
  forEachWord(address, size, [](std::uintptr_t word, std::uint8_t bytes) {
    writeLog.push({word, wordAt(word), 0, running->id, bytes});
  });
}

void forgetReads(std::uintptr_t word) {
  if (machine.observer != nullptr) machine.observer->onForgetReads({word, word + 8});
  Cell& cell = cellAt(word);
  AccessRecord* previous = nullptr;
  for (std::uint32_t index = cell.plain; index != 0; index = accessRecords[index].next) {
    AccessRecord& record = accessRecords[index];
    if (record.thread != running->id || record.writes) {
      previous = &record;
    } else if (previous != nullptr) {
      setJournaled(previous, pack(previous->epoch, record.next));
    } else {
      setJournaled(&cell, pack(record.next, cell.atomic));
    }
  }
}

// Its bytes do not change, so loops and rules see no write.
void noteScopeEnd(const MemoryAccess& variable) {
  const Thread& self = *running;
  if (machine.solo || inRule() || !machine.options.reportsRaces || machine.options.switchesExplicitly) return;
  if (endsOftenInStep(variable)) return;
  if (machine.observer != nullptr) machine.observer->onImplicitWrite({variable.address, variable.address + variable.size});
  forEachWord(variable.address, std::min(variable.size, kWatchedLocalBytes),
              [&](std::uintptr_t word, std::uint8_t bytes) {
                Cell& cell = cellAt(word);
                for (std::uint32_t index : {cell.plain, cell.atomic}) {
                  for (; index != 0; index = accessRecords[index].next) {
                    const AccessRecord& record = accessRecords[index];
                    if ((record.bytes & bytes) != 0 && isConcurrent(record, self.id))
                      reportEarlyScopeEnd(word, record);
                  }
                }
                std::uint32_t next = cell.plain;
                while (next != 0 && (accessRecords[next].bytes & ~bytes) == 0)
                  next = accessRecords[next].next;
                const AccessRecord end{self.epoch, next,  originOf(variable.pc) | kScopeEndBit,
                                       self.id,    bytes, true};
                setJournaled(&cell, pack(addRecord(end), cell.atomic));
              });
}

void noteRelease(Range block) {
  const Thread& self = *running;
  endStep();
  if (machine.observer != nullptr) machine.observer->onImplicitWrite(block);
  for (std::uintptr_t begin = block.begin; begin < block.end; begin = alignUp(begin + 1, 1024)) {
    const std::uintptr_t end = std::min(block.end, alignUp(begin + 1, 1024));
    ShadowPage& page = shadowPage(begin);
    for (std::uintptr_t word = begin; page.cells != nullptr && !machine.solo && word < end; word += 8) {
      const Cell& cell = page.cell(word);
      for (std::uint32_t index : {cell.plain, cell.atomic}) {
        for (; index != 0; index = accessRecords[index].next) {
          const AccessRecord& record = accessRecords[index];
          if (!isConcurrent(record, self.id)) continue;
          if (machine.options.switchesExplicitly) {
            noteConflict(record.thread, record.epoch);
            continue;
          }
          Fault fault{.kind = ViolationKind::UseAfterFree,
                      .message = "{variable} is freed while another thread may still use it",
                      .address = word + static_cast<unsigned>(__builtin_ctz(record.bytes)),
                      .size = static_cast<std::size_t>(__builtin_popcount(record.bytes)),
                      .remarks = describeBlock(word)};
          fault.remarks.insert(
              fault.remarks.begin(),
              remarkOn(record, fmt::format("this {} by {{thread}} does not happen before the release",
                                           deed(record.writes, record.atomic))));
          fail(std::move(fault));
        }
      }
      // Blocks start zeroed, so one that is made and freed in a loop's iteration leaves no net change.
      if (cell.plain != 0 || cell.readByRule) writeLog.push({word, wordAt(word), 0, self.id, 0xff});
    }
    const std::uint64_t granules = (end - begin + 15) / 16;
    std::uint64_t& freed = page.freed[begin / 1024 % 4];
    setJournaled(&freed, freed | ~std::uint64_t{0} >> (64 - granules) << (begin / 16 % 64));
  }
  settledWrites = writeLog.size();
}

bool isShared(std::uintptr_t word, ThreadId owner) {
  for (std::uint32_t index = cellAt(word).plain; index != 0; index = accessRecords[index].next) {
    if (accessRecords[index].thread != owner) return true;
  }
  return false;
}

}  // namespace heddle
