// Locals that another thread uses as their scope ends.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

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

HEDDLE_TEST("used only when its scope has ended") {
  // says: after its scope has ended
  std::atomic<bool> go = false;
  std::thread thread;
  {
    int number = 1;
    thread = std::thread([&] {
      while (!go) continue;
      std::printf("%d\n", number);  // expect: use-after-free
    });
  }
  go = true;
  thread.join();
}

HEDDLE_TEST("used only when its function has returned") {
  static std::atomic<int*> job = nullptr;
  const auto prepare = []() __attribute__((noipa)) {
    int numbers[200];
    int* volatile first = numbers;
    return first;
  };
  std::thread thread([] {
    while (job == nullptr) continue;
    *job = 1;  // expect: use-after-free
  });
  job = prepare();
  thread.join();
}

HEDDLE_TEST("storage that others fill, where scopes have ended") {
  const auto fill = [](int* number) { std::thread([number] { *number = 1; }).join(); };
  const auto large = [&]() __attribute__((noipa)) {
    int numbers[200];
    fill(numbers);
  };
  const auto parameter = [](int number) __attribute__((noipa)) {
    std::thread([&] { show(number); }).join();
  };
  const auto variable = [&](int count) __attribute__((noipa)) {
    fill(static_cast<int*>(__builtin_alloca(count * sizeof(int))));
  };
  for (int round = 0; round < 2; ++round) {
    int number;
    fill(&number);
    large(), parameter(number), large(), variable(20 + round);
  }
}

HEDDLE_TEST("gone before the first thread starts") {
  // says: before it started any thread
  int* volatile kept = nullptr;
  {
    int number = 1;
    kept = &number;
  }
  together([&] { *kept = 2; });  // expect: use-after-free
}

HEDDLE_TEST("captured by a closure that is returned") {
  const auto makeJob = [](int seed) __attribute__((noipa)) {
    int number = seed;
    return [&] { std::printf("%d\n", number); };  // expect: use-after-free
  };
  together(makeJob(1));
}

HEDDLE_TEST("a local of the library's, where a scope has ended") {
  const auto large = []() __attribute__((noipa)) {
    int numbers[200];
    int* volatile first = numbers;
    together([&] { *first = 1; });
  };
  const auto share = [offset = std::rand()](int) { together([&] { show(offset); }); };
  const auto walk = [&]() __attribute__((noipa)) {
    const std::array numbers{1};
    std::for_each(numbers.begin(), numbers.end(), share);
  };
  large(), walk();
}

HEDDLE_TEST("used by its own thread after its block") {
  // says: read of a local after its scope has ended
  const int* kept = nullptr;
  {
    const int number = std::rand();
    kept = &number;
  }
  std::printf("%d\n", *kept);  // expect: use-after-free
}

HEDDLE_TEST("written by its own thread after its function has returned") {
  static int* kept = nullptr;
  const auto prepare = []() __attribute__((noinline)) {
    int number = 1;
    kept = &number;
  };
  together([&] { prepare(), *kept = 2; });  // expect: use-after-free
}

HEDDLE_TEST("printed by its own thread after its function has returned") {
  static const char* kept = nullptr;
  const auto prepare = []() __attribute__((noinline)) {
    char name[] = "worker";
    kept = name;
  };
  prepare();
  std::puts(kept);  // expect: use-after-free
}

HEDDLE_TEST("private locals, where scopes have ended") {
  const auto large = []() __attribute__((noinline)) {
    int numbers[200];
    int* volatile first = numbers;
    std::printf("%p\n", first);
  };
  const auto lend = []() __attribute__((noinline)) {
    int numbers[] = {std::rand(), 2, 1};
    show(numbers[0]);
    std::qsort(numbers, 3, sizeof(int), [](const void* one, const void* other) {
      return *static_cast<const int*>(one) - *static_cast<const int*>(other);
    });
  };
  const auto keep = []() __attribute__((noinline)) { show(std::rand()); };
  large(), lend(), large(), keep();
}

HEDDLE_TEST("one of two in a word, read by another thread later") {
  static const int* volatile kept[2];  // NOLINT(modernize-avoid-c-arrays)
  std::atomic<bool> ready = false;
  const auto lend = [&] {
    {
      const int width = 3;
      const int height = 4;
      kept[0] = &width, kept[1] = &height;
    }
    ready = true;
    while (ready) continue;
  };
  together(lend, [&] {
    while (!ready) continue;
    assert(*kept[0] == 3);  // expect: use-after-free
    ready = false;
  });
}

HEDDLE_TEST("local of a long loop, read after it") {
  together([] {
    const int* volatile chosen = nullptr;
    for (int round = 0; round < 200; ++round) {
      const int item = round;
      if (round == 3) chosen = &item;
    }
    assert(*chosen >= 0);  // expect: use-after-free
  });
}

HEDDLE_TEST("racy local, gone before the join") {
  // options: --races explore
  static std::atomic<bool> started = false;
  std::thread thread;
  {
    long hits = 0;                                          // expect: use-after-free
    thread = std::thread([&] { started = true, ++hits; });  // expect: use-after-free
    while (!started) continue;
    ++hits;
  }
  thread.join();
}

HEDDLE_TEST("parameter with a destructor, captured by reference") {
  static std::thread thread;
  const auto launch = [](std::string name) {
    thread = std::thread([&] { assert(name.size() < 9); });  // expect: use-after-free
  };
  launch("x");
  thread.join();
}

HEDDLE_TEST("large local, filled after its end") {
  // says: copies or fills a large object where a local has ended
  together([] {
    char* volatile kept = nullptr;
    {
      std::array<char, 256> buffer{};
      kept = buffer.data();
    }
    std::memset(kept, 1, 256);
  });
}
