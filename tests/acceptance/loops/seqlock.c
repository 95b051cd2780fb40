/* One writer updates a pair of values twice under a sequence lock; N readers each retry
   until they get a snapshot, whose two halves must match. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 2
#endif

enum { UPDATES = 2 };

static atomic_int sequence, left, right;

static void* writer(void* arg) {
  (void)arg;
  for (int i = 1; i <= UPDATES; i++) {
    atomic_store_explicit(&sequence, 2 * i - 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&left, i, memory_order_relaxed);
    atomic_store_explicit(&right, i, memory_order_relaxed);
    atomic_store_explicit(&sequence, 2 * i, memory_order_release);
  }
  return NULL;
}

static void* reader(void* arg) {
  (void)arg;
  for (;;) {
    int before = atomic_load_explicit(&sequence, memory_order_acquire);
    if (before % 2 != 0) continue;
    int l = atomic_load_explicit(&left, memory_order_relaxed);
    int r = atomic_load_explicit(&right, memory_order_relaxed);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load_explicit(&sequence, memory_order_relaxed) == before) {
      assert(l == r);
      return NULL;
    }
  }
}

int main(void) {
  pthread_t threads[N], writer_thread;

  pthread_create(&writer_thread, NULL, writer, NULL);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, reader, NULL);
  pthread_join(writer_thread, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  return 0;
}
