/* Message passing with relaxed accesses: can the reader see the flag but not the data? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int data, flag;
static int r0, r1;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&data, 1, memory_order_relaxed);
  atomic_store_explicit(&flag, 1, memory_order_relaxed);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  r0 = atomic_load_explicit(&flag, memory_order_relaxed);
  r1 = atomic_load_explicit(&data, memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[2];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  assert(!(r0 == 1 && r1 == 0));
  return 0;
}
