/* Store buffering with seq_cst accesses: can both threads miss the other's store? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y;
static int r0, r1;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_seq_cst);
  r0 = atomic_load_explicit(&y, memory_order_seq_cst);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  atomic_store_explicit(&y, 1, memory_order_seq_cst);
  r1 = atomic_load_explicit(&x, memory_order_seq_cst);
  return NULL;
}

int main(void) {
  pthread_t threads[2];

  pthread_create(&threads[0], NULL, thread0, NULL);
  pthread_create(&threads[1], NULL, thread1, NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  assert(!(r0 == 0 && r1 == 0));
  return 0;
}
