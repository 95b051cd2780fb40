// A calloc'ed block is published with a relaxed store and read. Right answer: data-race, since nothing orders
// calloc's zeroing before the read.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
int* _Atomic table;
void* maker(void* unused) {
  atomic_store_explicit(&table, calloc(4, sizeof(int)), memory_order_relaxed);
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, maker, 0);
  int* seen = atomic_load_explicit(&table, memory_order_relaxed);
  if (seen) assert(seen[2] == 0);
  pthread_join(t, 0);
  free(table);
}
