// The state that few threads need, kept in their heaps so that checkpoints restore it.
#pragma once

#include <pthread.h>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/memory/heap.hpp"

namespace heddle {

struct ExitHandler {
  void (*function)(void*);
  void* argument;
  ExitHandler* next;
  void (*withStatus)(int, void*) = nullptr;  ///< In the place of `function`, for `on_exit`.
};

struct KeyRecord {
  unsigned key;
  void* value;  ///< In the program's list, the key's destructor.
  KeyRecord* next;
};

/// A lock that the thread holds for reading, or a free entry.
struct SharedHold {
  const pthread_rwlock_t* lock;
  SharedHold* next;
};

struct CheckContext;
struct Member;
struct Scheduler;
struct StepState;
struct ThreadClock;
namespace kernel {
struct KernelThread;
}
namespace openmp {
struct OpenMpThread;
}

struct ThreadExtras {
  ExitHandler* destructors = nullptr;
  KeyRecord* keyValues = nullptr;
  void* cleanups = nullptr;  ///< C's pthread_cleanup_push.
  ThreadClock* clock = nullptr;
  SharedHold* sharedHolds = nullptr;
  kernel::KernelThread* kernel = nullptr;
  openmp::OpenMpThread* openMp = nullptr;
  std::uint64_t randomDraws = 0;
  void* randomState = nullptr;
  char* errorText = nullptr;
  CheckContext* checkContext = nullptr;  ///< The innermost of a test framework's scoped messages.
  bool lastCheckFailed = false;
  Member* member = nullptr;
  const Scheduler* calledScheduler = nullptr;
  StepState* step = nullptr;
};

inline ThreadExtras& extras() {
  if (running->extras == nullptr) running->extras = makeInternal(ThreadExtras{});
  return *running->extras;
}

}  // namespace heddle
