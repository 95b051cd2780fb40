// A semaphore with one permit guards a counter. The program is correct.
//
// The bug is in libstdc++ 12, and shows when its own code is explored: -DHEDDLE_REAL_LIBRARY_WAITS.
// acquire() notes the count, tries to take a permit, and then sleeps unless the count has changed. If it
// noted 1, lost that permit to another thread, and the permit is back before it sleeps, then the count looks
// unchanged and the notification has already passed. It sleeps for ever beside a free permit.
#include <cassert>
#include <semaphore>
#include <thread>

int main() {
  std::counting_semaphore<> permits(1);
  int counter = 0;
  const auto increment = [&] {
    permits.acquire();
    ++counter;
    permits.release();
  };
  std::thread first(increment);
  std::thread second(increment);
  first.join();
  second.join();
  assert(counter == 2);
}
