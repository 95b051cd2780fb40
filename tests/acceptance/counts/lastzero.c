/* Thread i sets cell i to one more than cell i-1, for i in 1..N, while a scanner
   walks down from cell N to the first cell that still holds zero. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 5
#endif

static atomic_int cells[N + 1];

static void* scanner(void* arg) {
  (void)arg;
  int i = N;
  while (atomic_load_explicit(&cells[i], memory_order_relaxed) != 0) i--;
  assert(i >= 0);
  return NULL;
}

static void* successor(void* arg) {
  int i = (int)(intptr_t)arg;
  int below = atomic_load_explicit(&cells[i - 1], memory_order_relaxed);
  atomic_store_explicit(&cells[i], below + 1, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[N], scanner_thread;

  pthread_create(&scanner_thread, NULL, scanner, NULL);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, successor, (void*)(intptr_t)(i + 1));
  pthread_join(scanner_thread, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  return 0;
}
