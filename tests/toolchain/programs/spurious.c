/* Each exchange expects the right value, so it fails only spuriously, and must then change nothing. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

struct pair {
  short first, second;
};

static atomic_bool flag;
static _Atomic(struct pair) pair;
static long number = 5;
static _Alignas(16) __int128 wide = 6;

static void* work(void* unused) {
  _Bool lowered = 0;
  atomic_compare_exchange_weak(&flag, &lowered, 1);
  assert(lowered == 0);

  struct pair zeros = {0, 0};
  atomic_compare_exchange_weak(&pair, &zeros, ((struct pair){1, 2}));
  assert(zeros.first == 0 && zeros.second == 0);

  long guesses[2] = {5, 0};
  long* guess = guesses;
  __atomic_compare_exchange_n(&number, guess++, 7, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  assert(guesses[0] == 5 && guess == guesses + 1);

  __int128 six = 6, seven = 7;
  __atomic_compare_exchange(&wide, &six, &seven, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  assert(six == 6);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, 0);
}
