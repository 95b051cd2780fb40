/* N threads each write a different value to one variable while another thread reads it once. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 3
#endif

static atomic_int x;

static void* writer(void* arg) {
  atomic_store_explicit(&x, (int)(intptr_t)arg, memory_order_relaxed);
  return NULL;
}

static void* reader(void* arg) {
  (void)arg;
  int seen = atomic_load_explicit(&x, memory_order_relaxed);
  assert(seen >= 0 && seen <= N);
  return NULL;
}

int main(void) {
  pthread_t threads[N], reader_thread;

  pthread_create(&reader_thread, NULL, reader, NULL);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, writer, (void*)(intptr_t)(i + 1));
  pthread_join(reader_thread, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  return 0;
}
