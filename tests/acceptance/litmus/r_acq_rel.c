/* The R shape with release and acquire: can the thread whose store to y comes last miss the
   store to x? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y;
static int r0;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_release);
  atomic_store_explicit(&y, 1, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  atomic_store_explicit(&y, 2, memory_order_release);
  r0 = atomic_load_explicit(&x, memory_order_acquire);
  return NULL;
}

int main(void) {
  pthread_t threads[2];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  int final_y = atomic_load_explicit(&y, memory_order_relaxed);
  assert(!(final_y == 2 && r0 == 0));
  return 0;
}
