/* Write-read coherence: can a load see a store that the thread's own earlier store overwrote? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x;
static int r0;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_relaxed);
  r0 = atomic_load_explicit(&x, memory_order_relaxed);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 2, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[2];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  int final_x = atomic_load_explicit(&x, memory_order_relaxed);
  assert(!(r0 == 2 && final_x == 1));
  return 0;
}
