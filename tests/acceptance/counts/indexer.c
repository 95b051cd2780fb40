/* N threads each put four numbers into a hash table with open addressing (after Flanagan and Godefroid,
   POPL 2005). Threads start to compete for slots at N = 12. N must be at most 32. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#ifndef N
#define N 12
#endif

enum { SLOTS = 128, NUMBERS = 4 };

static atomic_int table[SLOTS];

static int claim(int slot, int number) {
  int vacant = 0;
  return atomic_compare_exchange_strong_explicit(&table[slot], &vacant, number, memory_order_relaxed,
                                                 memory_order_relaxed);
}

static void* insert(void* arg) {
  for (int round = 1; round <= NUMBERS; round++) {
    const int number = 11 * round + (int)(intptr_t)arg;
    for (int slot = 7 * number % SLOTS; !claim(slot, number);) slot = (slot + 1) % SLOTS;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[N];
  int used = 0;

  for (int i = 0; i < N; i++) pthread_create(&threads[i], NULL, insert, (void*)(intptr_t)i);
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < SLOTS; i++) used += atomic_load_explicit(&table[i], memory_order_relaxed) != 0;
  assert(used == N * NUMBERS);
  return 0;
}
