// Checks each access to memory for a data race, and against the lifetime and the bounds of its object.
#pragma once

#include "runtime/memory/locations.hpp"

namespace heddle {

/// The start or the end of a lifetime. It conflicts with accesses as a write does, but changes no byte.
enum class Boundary : std::uint8_t { None, Allocation, ScopeEnd, ThreadEnd };

/// A thread's latest access of one kind to some bytes of a word.
struct alignas(8) AccessRecord {
  // Journaled as one word. It happens before whatever has a later event of its thread in its clock.
  EventId epoch;
  std::uint32_t next;
  std::uint64_t origin;  ///< Its pc, or with `keepsTraces` its trace. Journaled.
  ThreadId thread;
  std::uint8_t bytes;
  bool writes;
  bool atomic : 1;
  Boundary boundary : 7;   ///< Such a record may be in the lists of many words, and never changes.
  std::uint8_t sizeClass;  ///< Of an atomic: its size, up to 255. 0 for a store that commutes.

  /// Whether it is an event of the location that has this size, and these bytes of the word.
  [[nodiscard]] bool isOfAtomic(std::uint8_t within, std::size_t size) const {
    return bytes == within && sizeClass == std::min<std::size_t>(size, 255);
  }
};

/// What one step did to some bytes of a word by plain writes, or by freeing it.
struct LoggedWrite {
  std::uintptr_t word;
  std::uint64_t before;
  std::uint64_t after;
  ThreadId thread;
  std::uint8_t bytes;
};

extern Pool<AccessRecord> accessRecords;
extern Pool<LoggedWrite> writeLog;
/// The entries before this one have their `after`.
extern std::uint32_t settledWrites;

void notePlainAccess(const MemoryAccess& access);
/// It happens before whatever knows of an event of the thread after `epoch`.
void noteAtomicAccess(const Location& location, bool writes, EventId epoch);
/// For an operation on racy bytes, which is recorded as a plain access. Call right after it.
void noteRacyAtomicAccess(const MemoryAccess& access, Value replaced);
/// For bytes that a library may be about to change with no hook. They are logged, but not checked for races.
void noteUnseenWrite(std::uintptr_t address, std::size_t size);
/// Takes back the running thread's reads of the word, so that no later write races with them.
void forgetReads(std::uintptr_t word);
/// Checks that every access to the object happens before now, and has those that come later checked too.
void noteScopeEnd(const MemoryAccess& object, Boundary boundary = Boundary::ScopeEnd);
/// The same for the running thread's stack and thread-local variables. Call just before its `End`.
void noteThreadEnd();
/// Checks that every access to the block happens before now, and marks it as freed.
void noteRelease(Range block);

/// Call when the running thread's step ends.
inline void endStep() {
  for (; settledWrites < writeLog.size(); ++settledWrites) {
    writeLog[settledWrites].after = wordAt(writeLog[settledWrites].word);
  }
  if (machine.observer != nullptr) [[unlikely]]
    machine.observer->onStepEnd();
}

/// Whether another thread has touched these bytes in this execution, since their owner last wrote them.
bool isShared(std::uintptr_t word, std::uint8_t bytes, ThreadId owner);

/// Defined with the rules.
void noteRuleAccess(const MemoryAccess& access);
[[noreturn]] void breakContext(const char* deed, const MemoryAccess& access = {});

}  // namespace heddle
