/* N threads each increment a plain counter under a test-and-test-and-set spin lock:
   spin until the lock looks free, try to compare-and-swap it, start again on failure. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static atomic_int held;
static int counter;

static void lock(void) {
  for (;;) {
    while (atomic_load_explicit(&held, memory_order_relaxed) != 0)
      ;
    int expected = 0;
    if (atomic_compare_exchange_strong_explicit(&held, &expected, 1, memory_order_acquire,
                                                memory_order_relaxed))
      return;
  }
}

static void unlock(void) { atomic_store_explicit(&held, 0, memory_order_release); }

static void* increment(void* arg) {
  (void)arg;
  lock();
  counter++;
  unlock();
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, increment, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(counter == N);
  return 0;
}
