// Bugs that show only if a loop's iteration fails. Each test's name begins with its answer.
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

HEDDLE_TEST("data-race: a failed iteration reads what a later thread writes") {
  std::atomic<bool> ready = false;
  bool cancelled = false;
  const std::jthread waiter([&] {
    while (!ready && !cancelled) {
    }
  });
  const std::jthread setter([&] { ready = true; });
  const std::jthread canceller([&] { cancelled = true; });
}

HEDDLE_TEST("data-race: a failed iteration reads it again after handing it over") {
  std::atomic<bool> ready = false, seen = false;
  volatile bool cancelled = false;
  const std::jthread waiter([&] {
    seen = !cancelled;
    while (!ready && !cancelled) {
    }
  });
  const std::jthread setter([&] { ready = true; });
  const std::jthread canceller([&] {
    if (seen) cancelled = true;
  });
}

HEDDLE_TEST("use-after-free: a failed iteration reads what a later thread frees") {
  std::atomic<bool> ready = false;
  const bool* cancelled = new bool(false);
  const std::jthread waiter([&] {
    while (!ready && !*cancelled) {
    }
  });
  const std::jthread setter([&] { ready = true; });
  const std::jthread owner([&] { delete cancelled; });
}

HEDDLE_TEST("data-race: a failed load meets a plain write on one branch only") {
  static int word = 0;
  const std::jthread waiter([] {
    while (__atomic_load_n(&word, __ATOMIC_ACQUIRE) != 1) {
    }
  });
  const std::jthread setter([] {
    if (heddle::choose(3) == 1) word = 0;
    __atomic_store_n(&word, 1, __ATOMIC_RELEASE);
  });
}

HEDDLE_TEST("invariant: broken in the middle of a failed iteration") {
  std::atomic<bool> ready = false;
  bool waiting = false;
  HEDDLE_ALWAYS(!waiting);
  const std::jthread waiter([&] {
    for (waiting = false; !ready; waiting = false) {
      waiting = true;
      heddle::switchContext();
    }
  });
  const std::jthread setter([&] { ready = true; });
}

HEDDLE_TEST("invariant: broken in the middle of a failed iteration, on the thread's own stack") {
  std::atomic<bool> ready = false;
  bool waiting = false;
  HEDDLE_ALWAYS(!waiting);
  const std::jthread setter([&] { ready = true; });
  for (waiting = false; !ready; waiting = false) {
    waiting = true;
    heddle::switchContext();
  }
}

HEDDLE_TEST("assertion: a failed iteration overwrites another thread's store") {
  std::atomic<int> done = 0, cell = 0;
  heddle::switchContext();
  cell = 0;
  std::thread setter([&] { cell = 5, done = 1; });
  while (done == 0) cell = 0;
  setter.join();
  assert(cell == 5);
}

HEDDLE_TEST("assertion: a store lands between an increment and its decrement") {
  std::atomic<int> done = 0, cell = 0;
  std::thread setter([&] { cell = 5, done = 1; });
  while (done == 0) ++cell, --cell;
  setter.join();
  assert(cell == 5);
}

HEDDLE_TEST("verified: two loops overwrite only each other's stores") {
  std::atomic<int> done = 0, last = 0;
  const auto poll = [&](int self) {
    do {
      last = self;
    } while (done == 0);
  };
  const std::jthread first(poll, 1), second(poll, 2);
  done = 1;
}
