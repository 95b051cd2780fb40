// SETUP operations before the first thread, then two threads that take STEPS steps on variables of their own
// and race for SHARED increments each.
#include <pthread.h>
#include <stdatomic.h>

#ifndef SETUP
#define SETUP 0
#define STEPS 0
#define SHARED 2
#endif

static atomic_int own[2];
static atomic_int shared;

static void* work(void* variable) {
  for (int step = 0; step < STEPS; ++step) atomic_fetch_add((atomic_int*)variable, 1);
  for (int step = 0; step < SHARED; ++step) atomic_fetch_add(&shared, 1);
  return NULL;
}

int main(void) {
  for (int step = 0; step < SETUP; ++step) atomic_fetch_add(&shared, 1);
  pthread_t threads[2];
  for (int index = 0; index < 2; ++index) pthread_create(&threads[index], NULL, work, &own[index]);
  for (int index = 0; index < 2; ++index) pthread_join(threads[index], NULL);
  return 0;
}
