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

template <std::memory_order kOrder = relaxed>
[[gnu::noinline]] bool resetAt(int expected) {
  return counter.compare_exchange_strong(expected, 0, kOrder, kOrder);
}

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

HEDDLE_TEST("livelock: it waits for a value that has passed") {
  race(
      [] {
        while (!resetAt(2)) {
        }
      },
      countToThree);
}
