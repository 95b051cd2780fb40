/* Two independent release stores, read with acquire loads: can two readers see them in
   opposite orders? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y;
static int r0, r1, r2, r3;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  atomic_store_explicit(&y, 1, memory_order_release);
  return NULL;
}

static void* thread2(void* arg) {
  (void)arg;
  r0 = atomic_load_explicit(&x, memory_order_acquire);
  r1 = atomic_load_explicit(&y, memory_order_acquire);
  return NULL;
}

static void* thread3(void* arg) {
  (void)arg;
  r2 = atomic_load_explicit(&y, memory_order_acquire);
  r3 = atomic_load_explicit(&x, memory_order_acquire);
  return NULL;
}

int main(void) {
  pthread_t threads[4];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_create(&threads[2], NULL, thread2, NULL);
  pthread_create(&threads[3], NULL, thread3, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  pthread_join(threads[2], NULL);
  pthread_join(threads[3], NULL);
  assert(!(r0 == 1 && r1 == 0 && r2 == 1 && r3 == 0));
  return 0;
}
