/* A relaxed fetch-and-add continues a release sequence: can an acquire load of its result miss
   the data? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int data, flag;
static int r0, r1, r2;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&data, 1, memory_order_relaxed);
  atomic_store_explicit(&flag, 1, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  r0 = atomic_fetch_add_explicit(&flag, 1, memory_order_relaxed);
  return NULL;
}

static void* thread2(void* arg) {
  (void)arg;
  r1 = atomic_load_explicit(&flag, memory_order_acquire);
  r2 = atomic_load_explicit(&data, memory_order_relaxed);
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
  assert(!(r1 == 2 && r2 == 0));
  return 0;
}
