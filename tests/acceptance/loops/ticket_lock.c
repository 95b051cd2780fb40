/* N threads each increment a plain counter under a ticket lock:
   draw a number, then spin until that number is served. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static atomic_int next_ticket, now_serving;
static int counter;

static void* increment(void* arg) {
  (void)arg;
  int ticket = atomic_fetch_add_explicit(&next_ticket, 1, memory_order_relaxed);
  while (atomic_load_explicit(&now_serving, memory_order_acquire) != ticket)
    ;
  counter++;
  atomic_store_explicit(&now_serving, ticket + 1, memory_order_release);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, increment, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(counter == N);
  return 0;
}
