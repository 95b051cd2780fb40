// Compare-exchanges whose failures are alike, and near misses in which they are not.
#include <atomic>
#include <cassert>
#include <chrono>
#include <heddle/heddle.hpp>
#include <thread>

namespace {

using enum std::memory_order;

std::atomic<int> counter;
std::atomic<int> flag;
int data;
void* landing[5];

template <std::memory_order kOrder = relaxed>
[[gnu::noinline]] bool resetAt(int expected) {
  return counter.compare_exchange_strong(expected, 0, kOrder, kOrder);
}

[[gnu::noinline]] void jumpBack() { __builtin_longjmp(landing, 1); }

void countToThree() {
  for (int step = 0; step < 3; ++step) counter.fetch_add(1, relaxed);
}

// Each has a blind exchange in its first execution, so that the search begins to merge them.
template <typename First, typename Second>
void race(First first, Second second) {
  resetAt(-1);
  const std::jthread one(first);
  const std::jthread other(second);
}

}  // namespace

HEDDLE_TEST("verified: it never finds its value") {
  race([] { resetAt(-1); }, countToThree);
}

HEDDLE_TEST("verified: it reads a clock") {
  race([] { data = resetAt(-1) || std::chrono::steady_clock::now().time_since_epoch().count() == 0; },
       countToThree);
}

HEDDLE_TEST("assertion: its value comes after alike ones") {
  race([] { assert(!resetAt(3)); }, countToThree);
}

HEDDLE_TEST("assertion: it uses what it finds") {
  race(
      [] {
        int found = -1;
        counter.compare_exchange_strong(found, 0, relaxed);
        assert(found != 2);
      },
      countToThree);
}

HEDDLE_TEST("assertion: it follows a seq_cst fence") {
  race(
      [] {
        flag.store(1, relaxed);
        std::atomic_thread_fence(seq_cst);
        resetAt(-1);
      },
      [] {
        countToThree();
        std::atomic_thread_fence(seq_cst);
        assert(flag.load(relaxed) == 1);
      });
}

HEDDLE_TEST("assertion: it is seq_cst") {
  race(
      [] {
        flag = 1;
        resetAt<seq_cst>(-1);
      },
      [] {
        countToThree();
        ++counter;
        assert(flag == 1);
      });
}

// The revisit of the first load has to delete the failure.
HEDDLE_TEST("assertion: a plain write later puts its value there") {
  const std::jthread first([] {
    const int seen = flag.load(relaxed);
    race(countToThree, [] { resetAt(-1); });
    new (&counter) std::atomic<int>(-1);
    assert(counter.load(relaxed) == -1 && seen == 0);
  });
  const std::jthread second([] {
    for (int helpers = 0; helpers < 3; ++helpers) std::thread([] {}).join();
    flag.store(1, relaxed);
  });
}

HEDDLE_TEST("assertion: it uses what it finds after a jump") {
  race(
      [] {
        volatile int found = -1;
        if (__builtin_setjmp(landing) != 0) return assert(found != 2);
        counter.compare_exchange_strong(const_cast<int&>(found), 0, relaxed);
        jumpBack();
      },
      countToThree);
}

HEDDLE_TEST("livelock: it waits for a value that has passed") {
  race(
      [] {
        while (!resetAt(2)) {
        }
      },
      countToThree);
}
