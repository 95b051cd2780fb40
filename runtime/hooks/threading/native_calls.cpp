#include "runtime/hooks/threading/native_calls.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle::native {
namespace {

constexpr long long kNanosecondsPerSecond = 1'000'000'000;

// All addresses share one queue: a waiter tests its condition again whenever it wakes.
pthread_mutex_t queueMutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t queue = PTHREAD_COND_INITIALIZER;

/// False once the deadline has passed. A negative one means none.
bool sleepUntil(long long deadline) {
  if (deadline < 0) return pthread_cond_wait(&queue, &queueMutex) == 0;
  const timespec time{deadline / kNanosecondsPerSecond, deadline % kNanosecondsPerSecond};
  return pthread_cond_clockwait(&queue, &queueMutex, CLOCK_MONOTONIC, &time) == 0;
}

long long deadlineAfter(long long timeout) { return timeout < 0 ? -1 : readClock(CLOCK_MONOTONIC) + timeout; }

// A lock that an explored body inherits must rest in the model's state. glibc's spin locks rest
// at 1, and so does a read-write lock until a reader has followed the last writer.
int trySpinLock(int* lock) { return (std::atomic_ref(*lock).fetch_or(1) & 1) == 0 ? 0 : EBUSY; }

int takeSpinLock(int* lock) {
  while (trySpinLock(lock) != 0) sched_yield();
  return 0;
}

int clearSpinLock(int* lock) {
  std::atomic_ref(*lock).store(kInitialisedSpinLock);
  return 0;
}

template <typename Function>
Function* inLibc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int unlockToRest(pthread_rwlock_t* lock) {
  static auto* const unlock = inLibc<int(pthread_rwlock_t*)>("pthread_rwlock_unlock");
  const int error = unlock(lock);
  constexpr unsigned kAfterWriter = 1;
  if (std::atomic_ref(lock->__data.__readers).load() == kAfterWriter && pthread_rwlock_tryrdlock(lock) == 0)
    unlock(lock);
  return error;
}

void* mapAndNote(void* hint, std::size_t size, int protection, int flags, int file, off_t offset) {
  static auto* const map = inLibc<decltype(mapAndNote)>("mmap");
  void* memory = map(hint, size, protection, flags, file, offset);
  if (memory == MAP_FAILED || !runsNatively || modules.isSystem(HEDDLE_CALLER)) return memory;
  const Range range{addressOf(memory), addressOf(memory) + alignUp(size, kPageBytes)};
  forgetNativeMapping(range);
  if ((protection & PROT_WRITE) != 0) noteNativeMapping(range, (flags & MAP_SHARED) != 0);
  return memory;
}

int unmapAndForget(void* memory, std::size_t size) {
  static auto* const unmap = inLibc<decltype(unmapAndForget)>("munmap");
  if (runsNatively) forgetNativeMapping({addressOf(memory), addressOf(memory) + alignUp(size, kPageBytes)});
  return unmap(memory, size);
}

}  // namespace

void waitBegin() { pthread_mutex_lock(&queueMutex); }

bool waitEnd(bool sleep, long long timeout) {
  const bool inTime = !sleep || sleepUntil(deadlineAfter(timeout));
  pthread_mutex_unlock(&queueMutex);
  return inTime;
}

void notify() {
  waitBegin();
  pthread_cond_broadcast(&queue);
  waitEnd(false, 0);
}

bool await(const unsigned* word, unsigned value, bool equal, long long timeout) {
  const auto arrived = [&] { return (__atomic_load_n(word, __ATOMIC_ACQUIRE) == value) == equal; };
  const long long deadline = deadlineAfter(timeout);
  waitBegin();
  for (bool inTime = timeout != 0; inTime && !arrived();) inTime = sleepUntil(deadline);
  waitEnd(false, 0);
  return arrived();
}

bool acquire(int* permits, long long timeout) {
  const long long deadline = deadlineAfter(timeout);
  waitBegin();
  for (bool inTime = timeout != 0; inTime && *permits == 0;) inTime = sleepUntil(deadline);
  const bool acquired = *permits != 0;
  if (acquired) --*permits;
  waitEnd(false, 0);
  return acquired;
}

void release(int* permits, int count) {
  waitBegin();
  *permits += count;
  pthread_cond_broadcast(&queue);
  waitEnd(false, 0);
}

long long readClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kNanosecondsPerSecond + time.tv_nsec;
}

void* replacementFor(const char* name) {
  // The C library's comparisons are hooks, which may be the ones being looked up.
  const auto is = [name](const char* wanted) {
    std::size_t same = 0;
    while (name[same] != 0 && name[same] == wanted[same]) ++same;
    return name[same] == wanted[same];
  };
  if (is("pthread_spin_lock")) return reinterpret_cast<void*>(takeSpinLock);
  if (is("pthread_spin_trylock")) return reinterpret_cast<void*>(trySpinLock);
  if (is("pthread_spin_init") || is("pthread_spin_unlock")) return reinterpret_cast<void*>(clearSpinLock);
  if (is("pthread_rwlock_unlock")) return reinterpret_cast<void*>(unlockToRest);
  if (is("mmap") || is("mmap64")) return reinterpret_cast<void*>(mapAndNote);
  return is("munmap") ? reinterpret_cast<void*>(unmapAndForget) : nullptr;
}

}  // namespace heddle::native
