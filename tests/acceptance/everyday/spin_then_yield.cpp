// A lock that tries 64 times and then yields between tries; THREADS take it ROUNDS times. BUG: the slow path
// does not acquire.
#include <atomic>

#include "together.hpp"

std::atomic<bool> held;
int total;

void lock() {
  for (int spin = 0; spin < 64; ++spin) {
    if (!held.exchange(true, std::memory_order_acquire)) return;
  }
#ifdef BUG
  while (held.exchange(true, std::memory_order_relaxed)) std::this_thread::yield();
#else
  while (held.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
#endif
}

int main(int, char** argv) {
  const int threads = atoi(argv[1]), rounds = atoi(argv[2]);
  together(threads, [&](int index) {
    for (int round = 0; round < rounds; ++round) {
      lock();
      total += index + 1;
      held.store(false, std::memory_order_release);
    }
  });
  assert(total == rounds * threads * (threads + 1) / 2);
}
