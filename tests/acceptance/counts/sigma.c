/* The main thread advances a cursor before starting each of N threads; each thread marks
   the cell the cursor points at when it looks, so late threads may mark the same cell. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static atomic_int cursor;
static atomic_int cells[N];

static void* mark(void* arg) {
  (void)arg;
  int i = atomic_load_explicit(&cursor, memory_order_relaxed);
  atomic_store_explicit(&cells[i], 1, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[N];
  int sum = 0;

  for (int i = 0; i < N; i++) {
    atomic_store_explicit(&cursor, i, memory_order_relaxed);
    pthread_create(&threads[i], NULL, mark, NULL);
  }
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < N; i++) sum += atomic_load_explicit(&cells[i], memory_order_relaxed);
  assert(sum >= 1 && sum <= N);
  return 0;
}
