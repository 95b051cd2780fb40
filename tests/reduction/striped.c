// Identical threads that compute with the address of a thread-local variable, and never publish it.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

static _Thread_local char anchor;
static atomic_int arrivals;
static uintptr_t stripes[2];

static void* arrive(void* unused) {
  stripes[atomic_fetch_add(&arrivals, 1)] = (uintptr_t)&anchor >> 20;
  return unused;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], 0, arrive, 0);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], 0);
  assert(stripes[0] < stripes[1]);
}
