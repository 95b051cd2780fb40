/* Two threads make release stores to two variables in opposite orders: can both first stores
   end up last? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_release);
  atomic_store_explicit(&y, 2, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  atomic_store_explicit(&y, 1, memory_order_release);
  atomic_store_explicit(&x, 2, memory_order_release);
  return NULL;
}

int main(void) {
  pthread_t threads[2];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  int final_x = atomic_load_explicit(&x, memory_order_relaxed);
  int final_y = atomic_load_explicit(&y, memory_order_relaxed);
  assert(!(final_x == 1 && final_y == 1));
  return 0;
}
