// Memory that inline assembly and intrinsics use.
#include <emmintrin.h>
#include <pthread.h>
#include <cassert>
#include <heddle/heddle.hpp>

static int shared;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void twice(void* (*body)(void*), void* argument) {
  pthread_t other;
  pthread_create(&other, nullptr, body, argument);
  body(argument);
  pthread_join(other, nullptr);
}

static void* incrementUnderLock(void* unused) {
  pthread_mutex_lock(&mutex);
  __asm__ volatile("incl %0" : "+m"(shared));
  pthread_mutex_unlock(&mutex);
  return unused;
}

HEDDLE_TEST("an operand under a lock") {
  twice(incrementUnderLock, nullptr);
  assert(shared == 2);
}

static void* hint(void* address) {
  __asm__ volatile("prefetcht0 (%0)" : : "r"(address));
  __asm__ volatile("" : "+m"(shared) : : "memory");
  __asm__ volatile("pause" : : : "memory");
  return nullptr;
}

HEDDLE_TEST("hints and barriers") { twice(hint, &shared); }

static void* readShared(void* unused) { return shared != 0 ? nullptr : unused; }

HEDDLE_TEST("an operand that has been freed") {
  int* volatile block = new int;
  delete block;
  __asm__ volatile("movl $1, %0" : "=m"(*block));  // expect: use-after-free
}

HEDDLE_TEST("a store that another thread reads") {
  // says: through inline assembly
  // verdict: error
  pthread_t other;
  pthread_create(&other, nullptr, readShared, nullptr);
  __asm__ volatile("movl $1, %0" : "=m"(shared));
  pthread_join(other, nullptr);
}

HEDDLE_TEST("an intrinsic's store that another thread reads") {
  // says: or an intrinsic
  // verdict: error
  pthread_t other;
  pthread_create(&other, nullptr, readShared, nullptr);
  _mm_maskmoveu_si128(_mm_set1_epi8(1), _mm_set_epi32(0, 0, 0, -1), reinterpret_cast<char*>(&shared));
  pthread_join(other, nullptr);
}

HEDDLE_TEST("an address in a register") {
  pthread_t other;
  __asm__ volatile("movl $1, (%0)" : : "r"(&shared) : "memory");
  pthread_create(&other, nullptr, readShared, nullptr);
  __asm__ volatile("movl $1, (%0)" : : "r"(&shared) : "memory");  // expect: error
  pthread_join(other, nullptr);
}
