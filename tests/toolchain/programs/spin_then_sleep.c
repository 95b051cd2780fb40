/* Spins on a count, then falls back on a semaphore. The bug is that the fallback does not acquire. */
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#ifndef PAUSE
#define PAUSE
#endif

atomic_int count;
sem_t kernel;
int data;

static void* give(void* unused) {
  data = 1;
  if (atomic_fetch_add_explicit(&count, 1, memory_order_release) < 0) sem_post(&kernel);
  return unused;
}

/* The spin is shortened only where this is inlined. */
static inline int available(void) { return atomic_load_explicit(&count, memory_order_acquire); }

static void take(void) {
  for (int spins = 20; spins--;) {
    if (available() > 0) return;
    PAUSE;
  }
  if (atomic_fetch_sub_explicit(&count, 1, memory_order_relaxed) <= 0) sem_wait(&kernel);
}

int main(void) {
  pthread_t giver;
  sem_init(&kernel, 0, 0);
  pthread_create(&giver, 0, give, 0);
  take();
  assert(data == 1);
  pthread_join(giver, 0);
}
