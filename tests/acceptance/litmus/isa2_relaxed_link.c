/* A message relayed through two release stores, the first read by a relaxed load: can the last
   thread miss the data? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y, z;
static int r0, r1, r2;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_relaxed);
  atomic_store_explicit(&y, 1, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  r0 = atomic_load_explicit(&y, memory_order_relaxed);
  atomic_store_explicit(&z, 1, memory_order_release);
  return NULL;
}

static void* thread2(void* arg) {
  (void)arg;
  r1 = atomic_load_explicit(&z, memory_order_acquire);
  r2 = atomic_load_explicit(&x, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[3];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_create(&threads[2], NULL, thread2, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  pthread_join(threads[2], NULL);
  assert(!(r0 == 1 && r1 == 1 && r2 == 0));
  return 0;
}
