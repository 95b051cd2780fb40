// POSIX and C11 threads, futexes, the C library's hidden state, and calls that are refused.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <heddle/abi.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

// A test's body is called once for each role: first and last by the root, in between by two threads.
enum Role { SetUp, First, Second, Finish };
static void (*body)(enum Role);

static void* playRole(void* role) {
  body(*(enum Role*)role);
  return NULL;
}

static void play(void (*test)(enum Role)) {
  enum Role roles[] = {First, Second};
  pthread_t threads[2];
  body = test;
  body(SetUp);
  for (int index = 0; index < 2; ++index) pthread_create(&threads[index], NULL, playRole, &roles[index]);
  for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
  body(Finish);
}

#define HEDDLE_TEST(name) TEST_AT(name, __LINE__)
#define TEST_AT(name, line) NUMBERED_TEST(name, line)
#define NUMBERED_TEST(name, line)                                                                      \
  static void body##line(enum Role role);                                                              \
  static void test##line(void) { play(body##line); }                                                   \
  __attribute__((constructor)) static void add##line(void) { heddle_register_test(name, test##line); } \
  static void body##line(enum Role role)

static int isThread(enum Role role) { return role == First || role == Second; }
static int count;
static atomic_int word;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void increment(void) { ++count; }
static void unlock(void* held) { pthread_mutex_unlock(held); }
#define FUTEX(operation, value) syscall(SYS_futex, &word, operation, value, NULL, NULL, 0)

HEDDLE_TEST("error-checking mutex") {
  static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  if (!isThread(role)) return;
  assert(pthread_mutex_unlock(&checked) == EPERM);
  pthread_mutex_lock(&checked);
  assert(pthread_mutex_lock(&checked) == EDEADLK);
  pthread_mutex_unlock(&checked);
}

HEDDLE_TEST("mutex, destroyed while locked") {
  if (role == First) pthread_mutex_lock(&mutex);
  if (role == Finish) pthread_mutex_destroy(&mutex);  // expect: misuse
}

HEDDLE_TEST("spin lock, barrier and once") {
  static pthread_spinlock_t lock;
  static pthread_barrier_t barrier;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (role == SetUp) pthread_spin_init(&lock, 0), pthread_barrier_init(&barrier, NULL, 2);
  if (role == Finish) assert(word == 1 && pthread_barrier_destroy(&barrier) == 0);
  if (!isThread(role)) return;
  pthread_once(&once, increment);
  pthread_spin_lock(&lock);
  ++count;
  pthread_spin_unlock(&lock);
  if (pthread_barrier_wait(&barrier) != 0) ++word;
  assert(count == 3);
}

HEDDLE_TEST("semaphore, posted once for two") {
  static sem_t permits;
  if (role == SetUp) sem_init(&permits, 0, 0);
  if (role == First) sem_post(&permits);
  if (isThread(role)) sem_wait(&permits);  // expect: deadlock
}

HEDDLE_TEST("futex lock") {
  if (role == Finish) assert(count == 2);
  if (!isThread(role)) return;
  if (!atomic_compare_exchange_strong(&word, &(int){0}, 1)) {
    while (atomic_exchange(&word, 2) != 0) FUTEX(FUTEX_WAIT_PRIVATE, 2);
  }
  ++count;
  if (atomic_exchange(&word, 0) == 2) FUTEX(FUTEX_WAKE_PRIVATE, 1);
}

HEDDLE_TEST("futex, woken before the store") {
  if (role == First) FUTEX(FUTEX_WAKE, 1), word = 1;
  while (role == Second && word == 0) FUTEX(FUTEX_WAIT, 0);  // expect: deadlock
}

HEDDLE_TEST("pthread_exit and cleanup handlers") {
  if (role == Finish) assert(count == 2);
  if (!isThread(role)) return;
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(unlock, &mutex);
  if (++count == 1) pthread_exit(NULL);
  pthread_cleanup_pop(1);
}

HEDDLE_TEST("pthread_exit with a lock held") {
  if (!isThread(role)) return;
  pthread_mutex_lock(&mutex);  // expect: deadlock
  pthread_exit(NULL);
}

static int setWord(void* unused) {
  (void)unused;
  word = 1;
  return 0;
}

HEDDLE_TEST("pthread_exit from the root") {
  thrd_t thread;
  if (role != SetUp) return;
  thrd_create(&thread, setWord, NULL);
  thrd_detach(thread);
  pthread_exit(NULL);
}

HEDDLE_TEST("key destructors") {
  static pthread_key_t key;
  if (role == SetUp) pthread_key_create(&key, free);
  assert(pthread_getspecific(key) == NULL);
  if (isThread(role)) pthread_setspecific(key, malloc(1));
}

HEDDLE_TEST("key with no destructor") {
  static pthread_key_t key;
  if (role == SetUp) pthread_key_create(&key, NULL);
  if (role == First) pthread_setspecific(key, malloc(1));  // expect: leak
}

HEDDLE_TEST("key, made by both threads") {
  static pthread_key_t key;
  if (isThread(role)) pthread_key_create(&key, NULL);  // expect: data-race
}

static int exitWithSeven(void* unused) {
  (void)unused;
  thrd_exit(7);
}

HEDDLE_TEST("thread handle, stored by both threads") {
  static thrd_t thread;
  if (isThread(role)) thrd_create(&thread, exitWithSeven, NULL);  // expect: data-race
}

HEDDLE_TEST("C11 threads") {
  static mtx_t lock;
  static cnd_t changed;
  static once_flag once = ONCE_FLAG_INIT;
  static int arrived;
  if (role == SetUp) mtx_init(&lock, mtx_plain), cnd_init(&changed);
  if (role == Finish) {
    thrd_t thread;
    int result = 0;
    assert(thrd_create(&thread, exitWithSeven, NULL) == thrd_success);
    assert(thrd_join(thread, &result) == thrd_success && result == 7 && count == 1);
    cnd_destroy(&changed), mtx_destroy(&lock);
  }
  if (!isThread(role)) return;
  call_once(&once, increment);
  mtx_lock(&lock);
  ++arrived;
  cnd_signal(&changed);
  while (arrived < 2) cnd_wait(&changed, &lock);
  mtx_unlock(&lock);
}

HEDDLE_TEST("C11 thread, joined twice") {
  thrd_t thread;
  if (role != SetUp) return;
  thrd_create(&thread, exitWithSeven, NULL);
  thrd_join(thread, NULL);
  thrd_join(thread, NULL);  // expect: misuse
}

HEDDLE_TEST("strtok on two threads") {
  char text[] = "a b";
  if (isThread(role)) assert(strtok(text, " ") == text);  // expect: data-race
}

HEDDLE_TEST("strtok under a lock") {
  static char text[] = "a b c";
  if (role == SetUp) assert(*strtok(text, " ") == 'a');
  if (!isThread(role)) return;
  pthread_mutex_lock(&mutex);
  const char* token = strtok(NULL, " ");
  assert(token != NULL && *token == 'b' + count++);
  pthread_mutex_unlock(&mutex);
}

HEDDLE_TEST("gmtime on two threads") {
  if (isThread(role)) assert(gmtime(&(time_t){0})->tm_year == 70);  // expect: data-race
}

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

HEDDLE_TEST("qsort under a reader") {
  static int values[] = {2, 1};
  if (role == First) qsort(values, 2, sizeof(int), compare);  // expect: data-race
  if (role == Second) assert(values[0] > 0);                  // expect: data-race
}

HEDDLE_TEST("puts of a freed string") {
  static char* text;
  if (role == SetUp) text = strdup("hello");
  if (role == First) puts(text);   // expect: use-after-free
  if (role == Second) free(text);  // expect: use-after-free
}

HEDDLE_TEST("stdio file, opened first") {
  static FILE* file;
  char text[4];
  if (role == SetUp) file = tmpfile(), fputs("a", file);
  if (isThread(role)) ++word, fputs("b", file);
  if (role != Finish) return;
  rewind(file);
  assert(fread(text, 1, sizeof text, file) == 3 && memcmp(text, "abb", 3) == 0);
  fclose(file);
}

HEDDLE_TEST("anonymous mapping") {
  static atomic_int* shared;
  if (role == SetUp) shared = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (isThread(role)) ++*shared;
  if (role == Finish) assert(*shared == 2 && munmap(shared, 8192) == 0);
}

HEDDLE_TEST("fork is refused") {
  // says: fork is not modelled: run the other process's part in a thread
  if (role == First && fork() == 0) _exit(0);  // expect: error
}

HEDDLE_TEST("alarm is refused") {
  // says: alarm is not modelled: use a timerfd
  if (role == SetUp) alarm(1);  // expect: error
}

HEDDLE_TEST("futex requeue is refused") {
  if (role == First) syscall(SYS_futex, &word, FUTEX_REQUEUE, 1, 1, &count, 0);  // expect: error
}
