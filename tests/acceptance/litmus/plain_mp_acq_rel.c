/* Plain data published with a release store and read only after an acquire load sees the flag. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int flag;
static int data;
static int r0, r1;

static void* thread0(void* arg) {
  (void)arg;
  data = 1;
  atomic_store_explicit(&flag, 1, memory_order_release);
  return NULL;
}

static void* thread1(void* arg) {
  (void)arg;
  r0 = atomic_load_explicit(&flag, memory_order_acquire);
  if (r0 == 1) {
    r1 = data;
  }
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
