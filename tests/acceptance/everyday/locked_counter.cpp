// THREADS threads add to a total ROUNDS times under a mutex. BUG: a total that only some orders reach is
// updated unlocked.
#include <mutex>

#include "together.hpp"

std::mutex mutex;
int total;

int main(int, char** argv) {
  const int threads = atoi(argv[1]), rounds = atoi(argv[2]);
  together(threads, [&](int index) {
    for (int round = 0; round < rounds; ++round) {
      std::unique_lock lock(mutex);
#ifdef BUG
      if (index == 0 && round == 1 && total == 1 + 2 * threads) lock.unlock();
#endif
      total += index + 1;
    }
  });
  assert(total == rounds * threads * (threads + 1) / 2);
}
