// One of THREADS threads writes a pair ROUNDS times; the others read it. BUG: readers count their reads under
// the shared lock.
#include <mutex>
#include <shared_mutex>

#include "together.hpp"

std::shared_mutex mutex;
int left, right, lateReads;

int main(int, char** argv) {
  const int rounds = atoi(argv[2]);
  together(atoi(argv[1]), [&](int index) {
    for (int round = 0; round < rounds; ++round) {
      if (index == 0) {
        std::unique_lock lock(mutex);
        ++left, ++right;
      } else {
        std::shared_lock lock(mutex);
        assert(left == right);
#ifdef BUG
        if (left == 2 && round == rounds - 1) ++lateReads;
#endif
      }
    }
  });
}
