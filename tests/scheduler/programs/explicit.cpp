// Tests for --switch-at explicit. Each name begins with the result that it should have.
#include <DeterministicConcurrency>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <heddle/heddle.hpp>

using namespace DeterministicConcurrency;
using namespace std::chrono_literals;
using heddle::switchContext;

namespace {

int x = 0;
int y = 0;
std::mutex lock;
std::condition_variable changed;

template <typename... Bodies>
void together(Bodies... bodies) {
  std::thread threads[] = {std::thread(bodies)...};
  for (std::thread& thread : threads) thread.join();
}

void countTwice(thread_context* context, int* count) {
  ++*count;
  context->switchContext();
  ++*count;
}

void pulse(int* variable, bool pauses) {
  *variable = 1;
  if (pauses) switchContext();
  *variable = 0;
}

}  // namespace

HEDDLE_TEST("1 execution: separate counts") {
  int z = 0;
  make_UserControlledScheduler(std::tuple{&countTwice, &x}, std::tuple{&countTwice, &y},
                               std::tuple{&countTwice, &z})
      .joinAll();
  assert(x + y + z == 6);
}

HEDDLE_TEST("1 execution: separate counts after a prefix") {
  int z = 0;
  auto sch = make_UserControlledScheduler(std::tuple{&countTwice, &x}, std::tuple{&countTwice, &y},
                                          std::tuple{&countTwice, &z});
  sch.switchContextTo(1);
  sch.joinAll();
}

HEDDLE_TEST("90 executions: one count") {
  make_UserControlledScheduler(std::tuple{&countTwice, &x}, std::tuple{&countTwice, &x},
                               std::tuple{&countTwice, &x})
      .joinAll();
  assert(x == 6);
}

HEDDLE_TEST("1 execution: threads that only read") {
  together([] { assert(x == 0); }, [] { assert(x == 0); }, [] { assert(x == 0); });
}

HEDDLE_TEST("verified: atomics are no switch points") {
  std::atomic<int> count{0};
  const auto add = [&] { count = count + 1; };
  together(add, add);
  assert(count == 2);
}

HEDDLE_TEST("verified: a child waits for the end of its parent's step") {
  std::thread child([] { assert(x == 1); });
  x = 1;
  child.join();
}

HEDDLE_TEST("verified: a join of a finished thread is no switch point") {
  std::thread finisher([] { y = 1; });
  std::thread watcher([] { assert(x == 0); });
  while (y == 0) switchContext();
  x = 1;
  finisher.join();
  x = 0;
  watcher.join();
}

HEDDLE_TEST("verified: a spin gives way") {
  std::atomic<bool> ready{false};
  together(
      [&] {
        while (!ready) {
        }
        assert(x == 1);
      },
      [&] { ready = true, x = 1; });
}

HEDDLE_TEST("verified: a condition variable") {
  together(
      [] {
        std::unique_lock guard(lock);
        changed.wait(guard, [] { return x == 1; });
      },
      [] {
        const std::lock_guard guard(lock);
        switchContext();
        x = 1;
        changed.notify_one();
      });
}

HEDDLE_TEST("verified: a rule never sees inside a step") {
  HEDDLE_ALWAYS(x + y == 0);
  together([] { pulse(&x, false); }, [] { pulse(&y, false); });
}

HEDDLE_TEST("verified: nothing runs after the last step") {
  std::thread([] { assert(x == 0); }).detach();
  switchContext();
  x = 1;
}

HEDDLE_TEST("invariant: steps that do not conflict") {
  HEDDLE_ALWAYS(x + y < 2);
  together([] { pulse(&x, true); }, [] { pulse(&y, true); });
}

HEDDLE_TEST("assertion: a conflict that only one order shows") {
  static int z = 0;
  together([] { assert(z == 0); }, [] { z = x == 1 ? 1 : 0; }, [] { x = 1; });
}

HEDDLE_TEST("assertion: a join that blocks is a switch point") {
  std::thread finisher([] {});
  std::thread watcher([] { assert(x == 0); });
  switchContext();
  x = 1;
  finisher.join();
  x = 0;
  watcher.join();
}

HEDDLE_TEST("assertion: others run during a wait that times out") {
  together(
      [] {
        std::unique_lock guard(lock);
        x = 1;
        if (changed.wait_for(guard, 1s) == std::cv_status::timeout) assert(y == 0);
      },
      [] { y = x; });
}

HEDDLE_TEST("assertion: either waiter may be woken") {
  const auto waiter = [](int name) {
    return [name] {
      std::unique_lock guard(lock);
      ++x;
      changed.wait(guard, [] { return y != 0; });
      assert(y == 2 || name == 0);
      y = 2;
      changed.notify_all();
    };
  };
  together(waiter(0), waiter(1), [] {
    while (x != 2) switchContext();
    y = 1;
    changed.notify_one();
  });
}

HEDDLE_TEST("use-after-free: a free conflicts with a read") {
  const int* block = new int(0);
  together([=] { x = *block; }, [=] { delete block; });
}

HEDDLE_TEST("deadlock: locks held across switches") {
  static std::mutex other;
  const auto both = [](std::mutex* outer, std::mutex* inner) {
    return [=] {
      const std::lock_guard one(*outer);
      switchContext();
      const std::lock_guard two(*inner);
    };
  };
  together(both(&lock, &other), both(&other, &lock));
}

HEDDLE_TEST("livelock: a pulse is missed") {
  together(
      [] {
        while (x == 0) switchContext();
      },
      [] { pulse(&x, true); });
}
