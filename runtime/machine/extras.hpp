// The state that few threads need, kept in their heaps so that checkpoints restore it.
#pragma once

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {

struct ExitHandler {
  void (*function)(void*);
  void* argument;
  ExitHandler* next;
};

struct KeyRecord {
  unsigned key;
  void* value;  ///< In the program's list, the key's destructor.
  KeyRecord* next;
};

struct CheckContext;
struct Member;
struct Scheduler;
struct StepState;
struct BoundedSpin;

struct ThreadExtras {
  ExitHandler* destructors = nullptr;
  KeyRecord* keyValues = nullptr;
  void* cleanups = nullptr;       ///< C's pthread_cleanup_push.
  std::uint32_t clockChange = 0;  ///< Its latest, counted from 1.
  std::int64_t lastReading = 0;   ///< The last time that the test's own code read.
  std::int64_t pendingEcho = 0;   ///< A deadline that the library is about to compare the clock with.
  std::int64_t lastAdvance = 0;   ///< From the reading before the last to the last.
  std::int64_t idleSince = 0;     ///< The last reading before which more than the time had changed.
  std::int64_t missedDeadline = 0;
  std::uint32_t idleReadings = 0;
  std::uint32_t readings = 0;
  /// What has come of the last reading.
  enum class Use : std::uint8_t { None, ForLibrary, MissedDeadline } readingUse = Use::None;
  std::uint32_t sharedLocks = 0;
  std::uint64_t randomDraws = 0;
  void* randomState = nullptr;
  CheckContext* checkContext = nullptr;  ///< The innermost of a test framework's scoped messages.
  bool lastCheckFailed = false;
  Member* member = nullptr;
  const Scheduler* calledScheduler = nullptr;
  StepState* step = nullptr;
  BoundedSpin* trial = nullptr;
};

inline ThreadExtras& extras() {
  if (running->extras == nullptr) running->extras = makeInternal(ThreadExtras{});
  return *running->extras;
}

}  // namespace heddle
