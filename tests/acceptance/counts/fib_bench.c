/* Two threads each add the other's variable to their own N times.
   Strict alternation gives Fibonacci numbers, and no order gives anything larger. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#ifndef N
#define N 2
#endif

static atomic_int a = 1, b = 1;

static void accumulate(atomic_int* own, atomic_int* other) {
  for (int i = 0; i < N; i++) {
    int mine = atomic_load_explicit(own, memory_order_acquire);
    int theirs = atomic_load_explicit(other, memory_order_acquire);
    atomic_store_explicit(own, mine + theirs, memory_order_release);
  }
}

static void* grow_a(void* arg) {
  (void)arg;
  accumulate(&a, &b);
  return NULL;
}

static void* grow_b(void* arg) {
  (void)arg;
  accumulate(&b, &a);
  return NULL;
}

int main(void) {
  pthread_t first, second;
  int previous = 1, bound = 1;

  for (int i = 0; i < 2 * N; i++) {
    int next = previous + bound;
    previous = bound;
    bound = next;
  }
  pthread_create(&first, NULL, grow_a, NULL);
  pthread_create(&second, NULL, grow_b, NULL);
  pthread_join(first, NULL);
  pthread_join(second, NULL);
  assert(atomic_load_explicit(&a, memory_order_relaxed) <= bound);
  assert(atomic_load_explicit(&b, memory_order_relaxed) <= bound);
  return 0;
}
