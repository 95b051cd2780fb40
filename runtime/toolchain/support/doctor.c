/* The planted bugs of `explorer doctor`, in C and C++: one for each kind of hook, beside correct code that a
   faulty toolchain would make fail. A test's name is its right answer and its subject. */
#undef NDEBUG
#include <assert.h>
#include <heddle/abi.h>
#include <pthread.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <cstddef>
#endif

static void* callBody(void* body) {
  (*(void (**)(void))body)();
  return NULL;
}

/* Defines a test that runs the functions ID##First and ID##Second in two threads. */
#define PLANT(id, name)                              \
  static void id(void) {                             \
    pthread_t thread;                                \
    void (*first)(void) = id##First;                 \
    pthread_create(&thread, NULL, callBody, &first); \
    id##Second();                                    \
    pthread_join(thread, NULL);                      \
  }                                                  \
  __attribute__((constructor)) static void id##Register(void) { heddle_register_test(name, id); }

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)
#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif
#ifdef __cplusplus
#define LANGUAGE "libstdc++ " NUMBER(_GLIBCXX_RELEASE) ", __cplusplus " NUMBER(__cplusplus)
#else
#define LANGUAGE "C"
#endif

static void aboutFirst(void) {}
static void aboutSecond(void) {}
PLANT(about, "toolchain: " COMPILER ", " LANGUAGE)

int word;
int flag;
long sink;

static void plainFirst(void) { word = 1; }
static void plainSecond(void) { sink = word; }
PLANT(plain, "data-race: plain accesses")

static void unusedFirst(void) { word = 1; }
static void unusedSecond(void) { __attribute__((unused)) const int copy = word; }
PLANT(unused, "data-race: unused reads")

struct {
  char first, second;
  short third;
} members;

static void mergedFirst(void) { members.second = 1; }
static void mergedSecond(void) { sink = members.first == 0 && members.third == 0; }
PLANT(merged, "verified: adjacent members")

struct Pair {
  long first, second;
} pair;

__attribute__((noinline)) struct Pair makePair(void) {
  const struct Pair made = {1, 2};
  return made;
}

static void byValueFirst(void) { pair = makePair(); }
static void byValueSecond(void) { sink = pair.second; }
PLANT(byValue, "data-race: structures by value")

char text[8];
char other[8];

static void copyFirst(void) { __builtin_memcpy(text, other, 6); }
static void copySecond(void) { sink = text[3]; }
PLANT(copy, "data-race: short copies")

static void compareFirst(void) { text[3] = 1; }
static void compareSecond(void) { sink = __builtin_memcmp(text, other, 8) == 0; }
PLANT(compare, "data-race: short comparisons")

static void staleFirst(void) {
  __atomic_store_n(&word, 1, __ATOMIC_RELAXED);
  __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
}
static void staleSecond(void) {
  if (__atomic_load_n(&flag, __ATOMIC_RELAXED)) assert(__atomic_load_n(&word, __ATOMIC_RELAXED));
}
PLANT(stale, "assertion: atomics")

static void fenceFirst(void) {
  word = 1;
  __atomic_thread_fence(__ATOMIC_RELEASE);
  __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
}
static void fenceSecond(void) {
  while (!__atomic_load_n(&flag, __ATOMIC_RELAXED)) continue;
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  assert(word == 1);
}
PLANT(fence, "verified: fences and spin loops")

static void weakFirst(void) {}
static void weakSecond(void) {
  int expected = 0;
  assert(__atomic_compare_exchange_n(&word, &expected, 1, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
}
PLANT(weak, "assertion: weak compare-exchange")

__extension__ __int128 wideWord;

static void wideFirst(void) { __atomic_store_n(&wideWord, 1, __ATOMIC_SEQ_CST); }
static void wideSecond(void) { assert(__atomic_load_n(&wideWord, __ATOMIC_SEQ_CST) == 0); }
PLANT(wide, "assertion: 16-byte atomics")

int* lent;

static void borrow(void) {
  const int* address = __atomic_load_n(&lent, __ATOMIC_ACQUIRE);
  if (address) sink = *address;
}

static void scopeFirst(void) { borrow(); }
static void scopeSecond(void) {
  int local = 1;
  __atomic_store_n(&lent, &local, __ATOMIC_RELEASE);
}
PLANT(scope, "use-after-free: ends of scopes")

static void heapFirst(void) { borrow(); }
static void heapSecond(void) {
  int* block = (int*)calloc(1, sizeof *block);
  __atomic_store_n(&lent, block, __ATOMIC_RELEASE);
  free(block);
}
PLANT(heap, "use-after-free: heap blocks")

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lockFirst(void) { pthread_mutex_lock(&mutex); }
static void lockSecond(void) { pthread_mutex_lock(&mutex); }
PLANT(lock, "deadlock: locks")

#ifdef __cplusplus

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <string>

std::string name;

static void stringFirst() { name.append("ab"); }
static void stringSecond() { sink = static_cast<long>(name.size()); }
PLANT(string, "data-race: std::string")

std::mutex guard;
std::condition_variable changed;

static void timeOutFirst() {
  const std::lock_guard<std::mutex> held(guard);
  word = 1;
  changed.notify_one();
}
static void timeOutSecond() {
  std::unique_lock<std::mutex> held(guard);
  assert(changed.wait_for(held, std::chrono::milliseconds(500), [] { return word == 1; }));
}
PLANT(timeOut, "assertion: time-outs")

std::promise<void> promise;

static void futureFirst() {
  word = 1;
  promise.set_value();
}
static void futureSecond() {
  promise.get_future().wait();
  assert(word == 1);
}
PLANT(future, "verified: futures")

#if __cplusplus >= 202002L

#include <barrier>
#include <latch>
#include <semaphore>

std::atomic<int> value;

static void silentFirst() { value.wait(0); }
static void silentSecond() { value = 1; }
PLANT(silent, "deadlock: atomic::wait")

std::latch latch(1);
std::binary_semaphore semaphore(0);
std::barrier<> barrier(2);

static void gatesFirst() {
  latch.count_down();
  semaphore.acquire();
  value = 1;
  value.notify_one();
  barrier.arrive_and_wait();
}
static void gatesSecond() {
  latch.wait();
  semaphore.release();
  value.wait(0);
  barrier.arrive_and_wait();
}
PLANT(gates, "verified: the waits of C++20")

#endif
#endif
