// For test_advice.py, which finds lines by the words in their comments.
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <memory>
#include <thread>

constexpr auto kRelaxed = std::memory_order_relaxed;

std::atomic<bool> ready;
std::atomic<int> count;
std::atomic<float> total;
int data = 0;

void together(void (*one)(), void (*other)()) { const std::jthread first(one), second(other); }

HEDDLE_TEST("handover") {
  together(
      [] {
        data = 1;
        ready.store(true, kRelaxed);  // publishes
        ready.notify_one();
      },
      [] {
        ready.wait(false, kRelaxed);  // awaits
        assert(data == 1);
      });
}

HEDDLE_TEST("lock") {
  const auto enter = [] {
    int free = 0;
    while (!count.compare_exchange_strong(free, 1)) free = 0;  // locks
    ++data;
    count = 0;  // unlocks
  };
  together(enter, enter);
}

HEDDLE_TEST("lost update") {
  const auto add = [] { count.store(count.load(kRelaxed) + 1, kRelaxed); };
  together(add, add);
  assert(count == 2);  // counts
}

HEDDLE_TEST("only the library's") {
  static const auto shared = std::make_shared<int>(data);
  const auto copy = [] { assert(*std::shared_ptr<int>(shared) == 0); };
  together(copy, copy);
}

HEDDLE_TEST("sum") {
  const auto add = [] { total.fetch_add(1, kRelaxed); };
  together(add, add);
}

// The last branch is dead until the flag is weakened.
HEDDLE_TEST("new site") {
  together(
      [] {
        count.store(1, kRelaxed);
        ready.store(true);  // raises
      },
      [] {
        if (!ready.load()) return;                          // looks
        if (count.load(kRelaxed) == 0) count.fetch_add(1);  // recovers
      });
}

HEDDLE_TEST("goal") {
  together(
      [] {
        data = 1;
        count.store(1, kRelaxed);
        ready.store(true, kRelaxed);
      },
      [] {
        if (!ready.load(kRelaxed)) return;
        HEDDLE_SOMETIMES(count.load(kRelaxed) == 0);
        assert(data == 1);
      });
}

// With a weaker flag the reader may run on past any limit.
HEDDLE_TEST("undecided") {
  together(
      [] {
        count.store(1, kRelaxed);
        ready.store(true, std::memory_order_release);
      },
      [] {
        if (!ready.load(std::memory_order_acquire) || count.load(kRelaxed) == 1) return;
        for (int step = 0; step < 1000; ++step) count.store(step, kRelaxed);
      });
}
