// POSIX's locks, condition variables, keys and streams, and futexes. expected.tsv has each test's verdict.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "../../runtime/programs/together.hpp"

namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t forWriters = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_key_t key;
std::atomic<int> word;
int data;

void futex(int operation, int value) { syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0); }

template <typename Object>
Object garbage() {
  Object object;
  std::memset(&object, 0x5a, sizeof(object));
  return object;
}

void readTwiceBesideWriter(pthread_rwlock_t* lock) {
  together(
      [&] {
        for (int hold = 0; hold < 2; ++hold) pthread_rwlock_rdlock(lock);
        for (int hold = 0; hold < 2; ++hold) pthread_rwlock_unlock(lock);
      },
      [&] { pthread_rwlock_wrlock(lock), pthread_rwlock_unlock(lock); });
}

void awaitWord(int wait, int wake) {
  together(
      [&] {
        while (word == 0) futex(wait, 0);
      },
      [&] { word = 1, futex(wake, 1); });
}

void invertWithStream(void (*useStream)()) {
  together([&] { pthread_mutex_lock(&mutex), useStream(), pthread_mutex_unlock(&mutex); },
           [] {
             flockfile(stdout), pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), funlockfile(stdout);
           });
}

void deleteKey(bool afterExit) {
  sem_t set;
  sem_init(&set, 0, 0);
  pthread_key_create(&key, [](void*) { data = 1; });
  std::thread worker([&] { pthread_setspecific(key, &key), sem_post(&set); });
  sem_wait(&set);
  if (!afterExit) pthread_key_delete(key);
  worker.join();
  if (afterExit) pthread_key_delete(key);
  assert(data == 1);
}

}  // namespace

HEDDLE_TEST("mutex_destroyed") {
  pthread_mutex_destroy(&mutex);
  together([] { pthread_mutex_lock(&mutex); });
}

HEDDLE_TEST("mutex_initialised_again") {
  pthread_mutex_destroy(&mutex);
  pthread_mutex_init(&mutex, nullptr);
  twice([] { pthread_mutex_lock(&mutex), ++data, pthread_mutex_unlock(&mutex); });
}

HEDDLE_TEST("mutex_uninitialised") {
  auto object = garbage<pthread_mutex_t>();
  pthread_mutex_lock(&object);
}

HEDDLE_TEST("condition_uninitialised") {
  auto object = garbage<pthread_cond_t>();
  pthread_cond_signal(&object);
}

HEDDLE_TEST("condition_destroyed") {
  pthread_cond_destroy(&changed);
  pthread_mutex_lock(&mutex);
  pthread_cond_wait(&changed, &mutex);
}

HEDDLE_TEST("barrier_uninitialised") {
  static pthread_barrier_t barrier;
  pthread_barrier_wait(&barrier);
}

HEDDLE_TEST("barrier_destroyed") {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 1);
  pthread_barrier_destroy(&barrier);
  pthread_barrier_wait(&barrier);
}

HEDDLE_TEST("semaphore_destroyed") {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  sem_destroy(&semaphore);
  sem_post(&semaphore);
}

HEDDLE_TEST("rwlock_destroyed") {
  pthread_rwlock_destroy(&forWriters);
  pthread_rwlock_rdlock(&forWriters);
}

HEDDLE_TEST("rwlock_unlocks_another") {
  pthread_rwlock_t other = PTHREAD_RWLOCK_INITIALIZER;
  together([&] { pthread_rwlock_rdlock(&other); });
  pthread_rwlock_rdlock(&forWriters);
  pthread_rwlock_unlock(&other);
}

HEDDLE_TEST("rwlock_read_twice") {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  readTwiceBesideWriter(&lock);
}

HEDDLE_TEST("rwlock_read_twice_behind_writer") { readTwiceBesideWriter(&forWriters); }

HEDDLE_TEST("rwlock_writer_gives_up") {
  const auto write = [] {
    const timespec past{};
    if (pthread_rwlock_timedwrlock(&forWriters, &past) == 0) ++data, pthread_rwlock_unlock(&forWriters);
  };
  together(write, write, [] {
    pthread_rwlock_rdlock(&forWriters);
    HEDDLE_SOMETIMES(data == 2);
    pthread_rwlock_unlock(&forWriters);
  });
  HEDDLE_SOMETIMES(data == 0);
}

HEDDLE_TEST("deadline_not_normalised") {
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 1'500'000'000;
  pthread_mutex_lock(&mutex);
  assert(pthread_cond_timedwait(&changed, &mutex, &deadline) != EINVAL);
}

HEDDLE_TEST("futex_has_a_barrier") {
  std::atomic<int> waiters = 0;
  together([&] { ++waiters, futex(FUTEX_WAIT_PRIVATE, 0); },
           [&] {
             word = 1;
             if (waiters != 0) futex(FUTEX_WAKE_PRIVATE, 1);
           });
}

HEDDLE_TEST("futex_shared") { awaitWord(FUTEX_WAIT, FUTEX_WAKE); }
HEDDLE_TEST("futex_private_and_shared") { awaitWord(FUTEX_WAIT_PRIVATE, FUTEX_WAKE); }

HEDDLE_TEST("stream_lock_guards") {
  twice([] {
    flockfile(stdout), flockfile(stdout), funlockfile(stdout), std::printf("%d\n", ++data),
        funlockfile(stdout);
  });
}

HEDDLE_TEST("stream_lock_inverted") {
  invertWithStream([] { flockfile(stdout), funlockfile(stdout); });
}

HEDDLE_TEST("stream_lock_taken_by_printf") {
  invertWithStream([] { std::printf("%d\n", data); });
}

HEDDLE_TEST("stream_lock_of_another_stream") {
  invertWithStream([] { std::fputs("", stderr); });
}

HEDDLE_TEST("key_deleted_after_exit") { deleteKey(true); }
HEDDLE_TEST("key_deleted_before_exit") { deleteKey(false); }

HEDDLE_TEST("key_deleted_in_use") {
  pthread_key_create(&key, nullptr);
  together([] { pthread_setspecific(key, &key); }, [] { pthread_key_delete(key); });
}

HEDDLE_TEST("keys_destroyed_in_order") {
  static pthread_key_t second;
  pthread_key_create(&key, [](void*) { data = 1; });
  pthread_key_create(&second, [](void*) { assert(data == 1); });
  together([] { pthread_setspecific(key, &key), pthread_setspecific(second, &key); });
}

HEDDLE_TEST("main_thread_has_the_process_id") {
  assert(gettid() == getpid());
  together([] { assert(gettid() != getpid()); });
}

// The script meets this race from its other end.
HEDDLE_TEST("write_under_a_read_lock_after_a_time_out") {
  static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
  std::thread reader([] {
    pthread_rwlock_rdlock(&table);
    assert(data >= 0);
    pthread_rwlock_unlock(&table);
  });
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  if (pthread_rwlock_timedwrlock(&table, &deadline) != 0) pthread_rwlock_rdlock(&table);
  ++data;
  pthread_rwlock_unlock(&table);
  reader.join();
}
