// Three threads take turns to make seeded, random calls of the synchronisation functions, and print each
// result with errno. No call has undefined behaviour, and none waits for another thread.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <threads.h>
#include <unistd.h>

enum { kThreads = 3, kKinds = 3, kNobody = -1 };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CALL(function, ...) (errno = 0, show(#function, function(__VA_ARGS__)))

static unsigned long long dice;
static int self;
static int callsLeft;
static sem_t turns[kThreads];

static unsigned below(unsigned bound) {
  dice = dice * 6364136223846793005ULL + 1442695040888963407ULL;
  return (unsigned)(dice >> 33) % bound;
}

static long show(const char* name, long result) {
  const int error = result == -1 ? errno : 0;
  printf("%s %ld errno %d by %d\n", name, result, error, self);
  return result;
}

/// As a deadline it has passed, and as a duration it is short, unless it is not valid.
static const struct timespec* anyTime(void) {
  static const struct timespec times[] = {{0, 0}, {0, 1000}, {0, 1}, {-1, 0}, {0, -1}, {0, 1000000000}};
  return &times[below(COUNT(times))];
}

static clockid_t anyClock(void) {
  static const clockid_t clocks[] = {CLOCK_REALTIME,      CLOCK_MONOTONIC,         CLOCK_REALTIME,
                                     CLOCK_MONOTONIC,     CLOCK_BOOTTIME,          CLOCK_MONOTONIC_COARSE,
                                     CLOCK_MONOTONIC_RAW, CLOCK_THREAD_CPUTIME_ID, 99};
  return clocks[below(COUNT(clocks))];
}

static void useMutex(void) {
  static struct {
    pthread_mutex_t mutex;
    int owner, depth;
  } all[kKinds] = {{PTHREAD_MUTEX_INITIALIZER, kNobody, 0},
                   {PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, kNobody, 0},
                   {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, kNobody, 0}};
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  const unsigned kind = below(kKinds);
  pthread_mutex_t* mutex = &all[kind].mutex;
  const int owns = all[kind].owner == self;
  const int mayRelease = owns || kind != 0;
  const struct timespec* time = anyTime();
  const clockid_t clock = anyClock();
  long locked = -1;
  switch (below(12)) {
    case 0:
      if (all[kind].depth == 0 || (owns && kind != 0)) locked = CALL(pthread_mutex_lock, mutex);
      break;
    case 1: locked = CALL(pthread_mutex_trylock, mutex); break;
    case 2: locked = CALL(pthread_mutex_timedlock, mutex, time); break;
    case 3: locked = CALL(pthread_mutex_clocklock, mutex, clock, time); break;
    case 4:
      if (mayRelease) CALL(pthread_cond_timedwait, &condition, mutex, time);
      break;
    case 5:
      if (mayRelease) CALL(pthread_cond_clockwait, &condition, mutex, clock, time);
      break;
    case 6:
      if (!owns && kind != 0) CALL(pthread_cond_wait, &condition, mutex);
      CALL(pthread_cond_signal, &condition);
      break;
    default:
      if (mayRelease && CALL(pthread_mutex_unlock, mutex) == 0 && --all[kind].depth == 0)
        all[kind].owner = kNobody;
  }
  if (locked == 0) all[kind].owner = self, ++all[kind].depth;
}

static void useRwlock(void) {
  static struct {
    pthread_rwlock_t lock;
    int writer, readers, holds[kThreads];
  } all[] = {{PTHREAD_RWLOCK_INITIALIZER, kNobody, 0, {0}},
             {PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, kNobody, 0, {0}}};
  const unsigned kind = below(COUNT(all));
  pthread_rwlock_t* lock = &all[kind].lock;
  const int writes = all[kind].writer == self;
  const int noWriter = all[kind].writer == kNobody;
  const struct timespec* time = anyTime();
  const clockid_t clock = anyClock();
  long reading = -1;
  long writing = -1;
  switch (below(24)) {
    case 0: reading = writes || noWriter ? CALL(pthread_rwlock_rdlock, lock) : -1; break;
    case 1: reading = CALL(pthread_rwlock_tryrdlock, lock); break;
    case 2: reading = CALL(pthread_rwlock_timedrdlock, lock, time); break;
    case 3: reading = CALL(pthread_rwlock_clockrdlock, lock, clock, time); break;
    case 4:
      if (writes || (noWriter && all[kind].readers == 0)) writing = CALL(pthread_rwlock_wrlock, lock);
      break;
    case 5: writing = CALL(pthread_rwlock_trywrlock, lock); break;
    case 6: writing = CALL(pthread_rwlock_timedwrlock, lock, time); break;
    case 7: writing = CALL(pthread_rwlock_clockwrlock, lock, clock, time); break;
    default:
      if (!writes && all[kind].holds[self] == 0) break;
      CALL(pthread_rwlock_unlock, lock);
      if (writes) all[kind].writer = kNobody;
      if (!writes) --all[kind].readers, --all[kind].holds[self];
  }
  if (reading == 0) ++all[kind].readers, ++all[kind].holds[self];
  if (writing == 0) all[kind].writer = self;
}

static void useSemaphore(void) {
  static const unsigned counts[] = {0, 0, 1, 2, INT_MAX, INT_MAX + 1U};
  sem_t semaphore;
  if (CALL(sem_init, &semaphore, 0, counts[below(COUNT(counts))]) != 0) return;
  for (int round = 0; round < 4; ++round) {
    const struct timespec* time = anyTime();
    const clockid_t clock = anyClock();
    switch (below(4)) {
      case 0: CALL(sem_post, &semaphore); break;
      case 1: CALL(sem_trywait, &semaphore); break;
      case 2: CALL(sem_timedwait, &semaphore, time); break;
      default: CALL(sem_clockwait, &semaphore, clock, time);
    }
  }
  int count = 0;
  sem_getvalue(&semaphore, &count);
  show("permits", count);
  CALL(sem_destroy, &semaphore);
}

static long futex(void* word, int operation, unsigned value, const struct timespec* time, unsigned bits) {
  return syscall(SYS_futex, word, operation, value, time, NULL, bits);
}

static void useFutex(void) {
  static const int commands[] = {FUTEX_WAIT, FUTEX_WAKE, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET};
  static unsigned words[2];
  int operation = commands[below(COUNT(commands))];
  if (below(2) == 0) operation |= FUTEX_PRIVATE_FLAG;
  if (below(4) == 0 && (operation & FUTEX_CMD_MASK) != FUTEX_WAIT) operation |= FUTEX_CLOCK_REALTIME;
  char* word = (char*)words + (below(8) == 0);
  const unsigned value = below(2);
  const unsigned bits = below(8) == 0 ? 0 : FUTEX_BITSET_MATCH_ANY;
  CALL(futex, word, operation, value, anyTime(), bits);
}

static void useClock(void) {
  const struct timespec* time = anyTime();
  const clockid_t clock = anyClock();
  struct timespec now;
  switch (below(5)) {
    case 0: CALL(nanosleep, time, NULL); break;
    case 1: CALL(clock_nanosleep, clock, below(2) == 0 ? TIMER_ABSTIME : 0, time, NULL); break;
    case 2: CALL(clock_gettime, clock, &now); break;
    case 3: CALL(timespec_get, &now, below(2) == 0 ? TIME_UTC : 99); break;
    default: CALL(thrd_sleep, time, NULL);
  }
}

static void useKey(void) {
  static pthread_key_t key;
  static int exists;
  if (!exists) {
    exists = CALL(pthread_key_create, &key, NULL) == 0;
    return;
  }
  if (below(2) == 0) CALL(pthread_setspecific, key, &turns[self]);
  show("has a value", pthread_getspecific(key) != NULL);
  if (below(4) != 0) return;
  exists = CALL(pthread_key_delete, key);
  if (below(2) == 0) CALL(pthread_key_delete, key);
  CALL(pthread_setspecific, key, &key);
  show("has a value", pthread_getspecific(key) != NULL);
}

static void useStream(void) {
  static int depths[kThreads];
  if (depths[self] != 0 && below(3) != 0) {
    funlockfile(stderr);
    --depths[self];
  } else if (CALL(ftrylockfile, stderr) == 0) {
    ++depths[self];
  }
}

static void useC11(void) {
  mtx_t mutex;
  cnd_t condition;
  CALL(mtx_init, &mutex, below(2) == 0 ? mtx_timed : mtx_timed | mtx_recursive);
  CALL(cnd_init, &condition);
  int depth = CALL(mtx_lock, &mutex) == thrd_success;
  CALL(cnd_timedwait, &condition, &mutex, anyTime());
  depth += CALL(mtx_trylock, &mutex) == thrd_success;
  depth += CALL(mtx_timedlock, &mutex, anyTime()) == thrd_success;
  while (depth-- > 0) CALL(mtx_unlock, &mutex);
  cnd_destroy(&condition);
  mtx_destroy(&mutex);
}

static void useBarrier(void) {
  static const unsigned counts[] = {0, 1, 1, UINT_MAX};
  pthread_barrier_t barrier;
  if (CALL(pthread_barrier_init, &barrier, NULL, counts[below(COUNT(counts))]) != 0) return;
  show("pthread_barrier_wait", pthread_barrier_wait(&barrier));
  CALL(pthread_barrier_destroy, &barrier);
}

static void* takeTurns(void* turn) {
  static void (*const uses[])(void) = {useMutex,  useMutex,     useMutex,  useRwlock, useRwlock,
                                       useRwlock, useSemaphore, useFutex,  useClock,  useKey,
                                       useStream, useC11,       useBarrier};
  for (;;) {
    sem_wait(turn);
    if (callsLeft-- == 0) {
      fflush(stdout);
      _Exit(0);
    }
    self = (int)((sem_t*)turn - turns);
    uses[below(COUNT(uses))]();
    sem_post(&turns[below(2) == 0 ? (unsigned)self : below(kThreads)]);
  }
}

int main(int count, char** arguments) {
  if (count != 3) return fputs("usage: random_calls SEED CALLS\n", stderr), 2;
  dice = strtoull(arguments[1], NULL, 10);
  callsLeft = atoi(arguments[2]);
  pthread_t thread;
  for (int index = 0; index < kThreads; ++index) sem_init(&turns[index], 0, index == 0);
  for (int index = 1; index < kThreads; ++index) pthread_create(&thread, NULL, takeTurns, &turns[index]);
  takeTurns(&turns[0]);
}
