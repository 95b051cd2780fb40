// What the shortcuts for loops and identical threads must not skip. expected.tsv has each test's verdict.
#include <unistd.h>

#include <mutex>

#include "../../runtime/programs/together.hpp"

namespace {

std::mutex mutex;
std::atomic<bool> ready;
std::atomic<int> taken;
int nap = 10;

template <typename Test>
void spinThenSleep(int spins, Test isReady) {
  for (int spun = 0; !isReady(); ++spun) {
    if (spun < spins) {
      __builtin_ia32_pause();
    } else {
      usleep(nap);
    }
  }
}

bool loadReady() { return ready; }

void configure() {
  nap = 20;
  ready = true;
}

}  // namespace

HEDDLE_TEST("setting_races") {
  together([] { spinThenSleep(16, [] { return loadReady(); }); }, [] { configure(); });
}

HEDDLE_TEST("setting_races_much_later") {
  together([] { configure(); }, [] { spinThenSleep(500, [] { return loadReady(); }); });
}

HEDDLE_TEST("setting_races_beside_a_lock") {
  static bool done;
  const auto isDone = [] {
    pthread_mutex_lock(mutex.native_handle());
    const bool seen = done;
    pthread_mutex_unlock(mutex.native_handle());
    return seen;
  };
  together([&] { spinThenSleep(16, isDone); },
           [] {
             const std::lock_guard lock(mutex);
             nap = 20;
             done = true;
           });
}

HEDDLE_TEST("setting_changes_before_and_after") {
  together([] {});
  nap = 15;
  together([] { spinThenSleep(16, [] { return loadReady(); }); }, [] { ready = true; });
  nap = 20;
}

HEDDLE_TEST("setting_tuned_by_each_holder") {
  twice([] {
    spinThenSleep(8, [] { return !ready.exchange(true); });
    ++nap;
    ready = false;
  });
}

HEDDLE_TEST("endless_loop_writes_late") {
  static int spins;
  const auto spin = [] {
    while (!ready) {
      if (++spins == 50) nap = 20;
    }
  };
  together(spin, [] { ready = nap != 0; });
}

HEDDLE_TEST("scope_ends_between_joins") {
  std::thread second;
  {
    int job = 7;
    const auto work = [&job] {
      if (!ready.exchange(true)) taken = job;
    };
    std::thread first(work);
    second = std::thread(work);
    first.join();
  }
  second.join();
}
