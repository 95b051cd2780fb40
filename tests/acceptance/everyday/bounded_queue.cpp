// PAIRS producers and as many consumers pass ITEMS each through a queue of one. BUG: one condition variable
// for both sides.
#include <condition_variable>
#include <deque>
#include <mutex>

#include "together.hpp"

std::mutex mutex;
std::condition_variable filled;
#ifdef BUG
std::condition_variable& emptied = filled;
#else
std::condition_variable emptied;
#endif
int total;

int main(int, char** argv) {
  const int pairs = atoi(argv[1]), items = atoi(argv[2]);
  std::deque<int> queue;
  together(2 * pairs, [&](int index) {
    for (int item = 0; item < items; ++item) {
      std::unique_lock lock(mutex);
      if (index < pairs) {
        emptied.wait(lock, [&] { return queue.empty(); });
        queue.push_back(index + 1);
        filled.notify_one();
      } else {
        filled.wait(lock, [&] { return !queue.empty(); });
        total += queue.front();
        queue.pop_front();
        emptied.notify_one();
      }
    }
  });
  assert(total == items * pairs * (pairs + 1) / 2);
}
