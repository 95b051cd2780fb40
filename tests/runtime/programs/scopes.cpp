// Locals that another thread uses as their scope ends. Only gcc's plugin has a hook for that.
#include <cstdio>
#include <mutex>

#include "together.hpp"

namespace {

[[gnu::noinline]] void show(const int& number) { std::printf("%d\n", number); }

}  // namespace

HEDDLE_TEST("captured by reference") {
  // says: after its scope has ended
  std::thread thread;
  {
    int number = 1;
    thread = std::thread([&] { std::printf("%d\n", number); });  // expect: use-after-free
  }
  thread.join();
}

HEDDLE_TEST("captured by reference, before many other scopes end") {
  std::thread thread;
  {
    int number = 1;
    thread = std::thread([&] { std::printf("%d\n", number); });  // expect: use-after-free
    for (int round = 0; round < 2000; ++round) {
      int other = round;
      asm volatile("" : : "r"(&other) : "memory");
    }
  }
  thread.join();
}

HEDDLE_TEST("parameter, captured by reference") {
  const auto launch = [](int number) __attribute__((noipa)) {
    return std::thread([&] { std::printf("%d\n", number); });  // expect: use-after-free
  };
  launch(1).join();
}

HEDDLE_TEST("mutex, gone before its unlock") {
  // says: mutex goes out of scope
  std::thread thread;
  {
    std::mutex mutex;  // expect: use-after-free
    std::atomic<bool> done = false;
    thread = std::thread([&] {
      const std::lock_guard lock(mutex);
      done = true;
    });
    while (!done) continue;
  }
  thread.join();
}

HEDDLE_TEST("given back in time") {
  for (int round = 0; round < 2; ++round) {
    const int number = round;
    std::atomic<bool> done = false;
    std::thread([&] { show(number), done = true; }).detach();
    while (!done) continue;
  }
}

HEDDLE_TEST("made again in the same step, and published too weakly") {
  std::atomic<const int*> published = nullptr;
  std::atomic<bool> seen = false;
  together(
      [&] {
        for (int round = 0; round < 2; ++round) {
          int number = round;
          show(number);
          if (round == 1) published.store(&number, kRelaxed);
          while (round == 1 && !seen) continue;
        }
      },
      [&] {
        while (published.load(kRelaxed) == nullptr) continue;
        assert(*published.load(kRelaxed) == 1);  // expect: data-race
        seen = true;
      });
}
