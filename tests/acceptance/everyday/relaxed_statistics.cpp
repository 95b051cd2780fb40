// THREADS threads count ROUNDS events each in relaxed counters. BUG: the last thread's last update is a load
// and a store.
#include <atomic>

#include "together.hpp"

std::atomic<int> requests, bytes;

int main(int, char** argv) {
  const int threads = atoi(argv[1]), rounds = atoi(argv[2]);
  together(threads, [&](int index) {
    for (int round = 0; round < rounds; ++round) {
      bytes.fetch_add(index + 1, std::memory_order_relaxed);
#ifdef BUG
      if (index == threads - 1 && round == rounds - 1) {
        requests.store(requests.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        continue;
      }
#endif
      requests.fetch_add(1, std::memory_order_relaxed);
    }
  });
  assert(requests == threads * rounds && bytes == rounds * threads * (threads + 1) / 2);
}
