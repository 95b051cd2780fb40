// Executions and steps that are cut short. Each test's name begins with its answer.
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <heddle/heddle.hpp>
#include <thread>

HEDDLE_TEST("exit: a detached thread may exit before the root") {
  std::thread([] { std::_Exit(1); }).detach();
}

HEDDLE_TEST("data-race: in the step of a false assumption, before it") {
  if (heddle::choose(2) == 1) return;
  std::atomic<bool> ready = false;
  volatile int data = 0;
  const std::jthread reader([&] {
    const bool seen = ready;
    heddle::assume(data == 1 && seen);
  });
  const std::jthread writer([&] { data = 1, ready = true; });
}

HEDDLE_TEST("use-after-free: in the step of a false assumption, before it") {
  if (heddle::choose(2) == 1) return;
  const int* data = new int(0);
  const std::jthread reader([&] { heddle::assume(*data == 1); });
  const std::jthread owner([&] { delete data; });
}

HEDDLE_TEST("verified: a race that follows from a dropped step is none") {
  std::atomic<bool> started = false;
  volatile int data = 0;
  const std::jthread dropper([&] {
    if (heddle::choose(2) == 1) return;
    started = true;
    data = 1;
    heddle::assume(false);
  });
  const std::jthread follower([&] {
    if (started) data = 2;
  });
}

HEDDLE_TEST("assertion: behind a race that follows from a dropped step") {
  if (heddle::choose(2) == 1) return;
  std::atomic<bool> ready = false, early = false;
  volatile int data = 0;
  const std::jthread dropper([&] {
    assert(!ready);
    early = true;
    heddle::assume(false);
  });
  const std::jthread follower([&] {
    if (early) data = 2;
  });
  const std::jthread writer([&] { data = 1, ready = true; });
}

HEDDLE_TEST("assertion: on a store whose step one choice drops") {
  std::atomic<bool> started = false;
  const std::jthread chooser([&] {
    started = true;
    heddle::assume(heddle::choose(2) == 1);
  });
  const std::jthread observer([&] { assert(!started); });
}

HEDDLE_TEST("verified: a store whose step every choice drops is never seen") {
  if (heddle::choose(2) == 1) return;
  std::atomic<bool> started = false;
  const std::jthread observer([&] { assert(!started); });
  const std::jthread chooser([&] {
    started = true;
    heddle::assume(heddle::choose(2) == 2);
  });
}

HEDDLE_TEST("data-race: not an assertion that sees half of a step") {
  std::atomic<bool> ready = false;
  int data = 0;
  const std::jthread reader([&] { assert(!ready || data != 0); });
  const std::jthread writer([&] {
    ready = true;
    data = 1 + static_cast<int>(heddle::choose(2));
  });
}

HEDDLE_TEST("verified: a rule is not declared in the middle of a step") {
  std::atomic<bool> started = false;
  int data = 0;
  const std::jthread watcher([&] {
    if (started) {
      HEDDLE_ALWAYS(data == 0);
    }
  });
  const std::jthread writer([&] {
    started = true;
    data = 1;
    heddle::choose(2);
    data = 0;
  });
}

HEDDLE_TEST("verified: a rule does not see what a dropped step wrote") {
  volatile int data = 0;
  HEDDLE_ALWAYS(data == 0);
  const std::jthread dropper([&] {
    if (heddle::choose(2) == 1) return;
    data = 1;
    heddle::assume(false);
  });
  const std::jthread other([] { heddle::switchContext(); });
}

HEDDLE_TEST("unreached: a goal is met only where an assumption fails") {
  const int value = heddle::choose(2);
  HEDDLE_SOMETIMES(value == 0);
  heddle::assume(value == 1);
}

HEDDLE_TEST("verified: a goal is met before the executions part") {
  const std::jthread other([] {});
  heddle::switchContext();
  HEDDLE_SOMETIMES(true);
  for (int step = 0; step < 100; ++step) heddle::choose(1);
  heddle::assume(heddle::choose(3) == 1);
}
