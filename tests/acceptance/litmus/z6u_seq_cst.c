/* The Z6.U shape with every store seq_cst: can the thread whose store to y comes last miss the
   store to x? */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int x, y;
static int r0, r1, r2;

static void* thread0(void* arg) {
  (void)arg;
  atomic_store_explicit(&x, 1, memory_order_seq_cst);
  atomic_store_explicit(&y, 1, memory_order_seq_cst);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  r0 = atomic_fetch_add_explicit(&y, 1, memory_order_seq_cst);
  r1 = atomic_load_explicit(&y, memory_order_relaxed);
  return NULL;
}

static void* thread2(void* arg) {
  (void)arg;
  atomic_store_explicit(&y, 3, memory_order_seq_cst);
  r2 = atomic_load_explicit(&x, memory_order_seq_cst);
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
  assert(!(r0 == 1 && r1 == 3 && r2 == 0));
  return 0;
}
