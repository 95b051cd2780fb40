/* N threads each add to one counter and then to another, which gives (N!)^2 traces. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static atomic_int first, second;

static void* add(void* arg) {
  (void)arg;
  atomic_fetch_add_explicit(&first, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&second, 1, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, add, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(atomic_load_explicit(&first, memory_order_relaxed) == N);
  assert(atomic_load_explicit(&second, memory_order_relaxed) == N);
  return 0;
}
