// Stores of one value that need no order, and near misses in which a thread can tell it.
#include <array>
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

namespace {

std::array<std::atomic<int>, 2> marks;
std::atomic<int> flag;

[[gnu::noinline]] void mark(int cell, int value) { marks[cell].store(value); }

// Only the first thread's `rarely` runs, and not in the first execution.
template <typename Rarely>
void markAnd(Rarely rarely) {
  std::array<std::jthread, 3> threads;
  for (int index = 0; index < 3; ++index) {
    threads[index] = std::jthread([=] {
      if (index == 0 && flag.load(std::memory_order_relaxed) == 1) return rarely();
      if (index == 2) flag.store(1, std::memory_order_relaxed);
      mark(0, 1);
    });
  }
}

void awaitClosing() {
  int value = 0;
  do value = flag.load();
  while (value == 0);
  do value = marks[0].load();
  while (value == 1);
  assert(value == 2);
}

}  // namespace

HEDDLE_TEST("verified: the cell depends on the schedule") {
  markAnd([] { mark(1, 1); });
  assert(marks[0] == 1);
}

HEDDLE_TEST("assertion: another value may come last") {
  markAnd([] { mark(0, 2); });
  assert(marks[0] == 1);
}

HEDDLE_TEST("assertion: another value may come first") {
  markAnd([] { mark(0, 2), mark(1, 1); });
  assert(marks[0] == 2 || marks[1] == 0);
}

HEDDLE_TEST("assertion: other code stores another value") {
  markAnd([] { marks[0].store(2), mark(1, 1); });
  assert(marks[0] == 2 || marks[1] == 0);
}

HEDDLE_TEST("assertion: a load may come first") {
  markAnd([] { assert(marks[0].load() == 1); });
}

HEDDLE_TEST("assertion: a load may come last") {
  markAnd([] { assert(marks[0].load() == 0); });
}

HEDDLE_TEST("assertion: an update may come between") {
  markAnd([] { marks[1] = marks[0].exchange(5); });
  assert(marks[0] != 1 || marks[1] != 1);
}

HEDDLE_TEST("data-race: a plain read") {
  markAnd([] { marks[1] = *reinterpret_cast<volatile int*>(marks.data()); });
}

// By then the search knows that the loop goes round on a 1, and the pilot has not met the relaxed store.
HEDDLE_TEST("assertion: a familiar loop may read the value before them") {
  const unsigned variant = heddle::choose(2000);
  std::thread one([] { mark(0, 1); });
  std::thread other([] { mark(0, 1); });
  std::thread closer([&] {
    one.join();
    other.join();
    variant == 777 ? flag.store(1, std::memory_order_relaxed) : flag.store(1);
    marks[0].store(2);
  });
  std::thread waiter;
  if (variant != 0) waiter = std::thread(awaitClosing);
  closer.join();
  if (variant != 0) waiter.join();
}
