/* N threads each increment a plain counter once while holding one mutex. */
#include <assert.h>
#include <pthread.h>
#include <stddef.h>

#ifndef N
#define N 3
#endif

static pthread_mutex_t lock;
static int counter;

static void* increment(void* arg) {
  (void)arg;
  pthread_mutex_lock(&lock);
  counter++;
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t threads[N];

  pthread_mutex_init(&lock, NULL);
  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, increment, NULL);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(counter == N);
  return 0;
}
