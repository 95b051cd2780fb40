// THREADS threads read a neighbour's cell between barriers, for PHASES phases. BUG: the last phase lacks its
// second barrier.
#include <pthread.h>

#include "together.hpp"

pthread_barrier_t barrier;
int cells[32];

int main(int, char** argv) {
  const int threads = atoi(argv[1]), phases = atoi(argv[2]);
  pthread_barrier_init(&barrier, nullptr, threads);
  together(threads, [&](int index) {
    for (int phase = 1; phase <= phases; ++phase) {
      cells[index] = phase;
      pthread_barrier_wait(&barrier);
      assert(cells[(index + 1) % threads] == phase);
#ifdef BUG
      if (phase == phases) break;
#endif
      pthread_barrier_wait(&barrier);
    }
    cells[index] = 0;
  });
}
