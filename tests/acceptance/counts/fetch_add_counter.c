/* N threads each increment one counter with a single fetch-and-add. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static atomic_int counter;

static void* increment(void* arg) {
  (void)arg;
  int before = atomic_fetch_add_explicit(&counter, 1, memory_order_relaxed);
  assert(before < N);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, increment, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(atomic_load_explicit(&counter, memory_order_relaxed) == N);
  return 0;
}
