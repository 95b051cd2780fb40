// Races, leaks and exit statuses to suppress or ignore.
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <heddle/heddle.hpp>
#include <thread>

#include "sloppy.hpp"

sloppy::Gauge<int> gauge;
int tally = 0;
std::atomic<bool> done{false};

namespace {

void together(void (*first)(), void (*second)()) {
  const std::jthread other(first);
  second();
}

void bump() { gauge.bump(); }
void count() { ++tally; }

void leakTable() {
  std::thread([] { *static_cast<int* volatile*>(sloppy::makeTable()) = new int; }).join();
}

void loseUpdate() {
  static std::atomic<int> counter{0};
  const auto add = [] { counter = counter + 1; };
  together(add, add);
  assert(counter == 2);
}

}  // namespace

HEDDLE_TEST("race") { together(bump, bump); }

HEDDLE_TEST("race that loses an update") {
  together(bump, bump);
  assert(gauge.value == 2);
}

// The first race makes only one half a switch point, and the write of the whole has to add the other.
HEDDLE_TEST("race of a wide access after a narrow one") {
  static union {
    volatile long whole;
    volatile int halves[2];
  } word;
  const auto overwrite = [] {
    sloppy::callBack([] {
      word.halves[0] = 1;
      word.whole = -1;
    });
  };
  together(overwrite, [] {
    assert(word.halves[1] == 0);
    word.halves[0] = 2;
  });
}

HEDDLE_TEST("race with one side in the library") {
  together([] { gauge.set(1); }, [] { gauge.value = 2; });
}

HEDDLE_TEST("race below the library") {
  together([] { sloppy::callBack(count); }, count);
}

HEDDLE_TEST("race with an atomic") {
  const auto both = [] {
    __atomic_fetch_add(&gauge.value, 1, __ATOMIC_RELAXED);
    gauge.set(0);
  };
  together(both, both);
}

HEDDLE_TEST("own race beside the library's") {
  const auto both = [] { bump(), count(); };
  together(both, both);
}

// The library's write always comes between the two that race.
HEDDLE_TEST("own race on the library's variable") {
  together(
      [] {
        *static_cast<volatile int*>(&gauge.value) = 1;
        gauge.set(2);
        done.store(true, std::memory_order_relaxed);
      },
      [] {
        if (done.load(std::memory_order_relaxed)) gauge.value = 3;
      });
}

HEDDLE_TEST("leak") { leakTable(); }

HEDDLE_TEST("own leak beside the library's") {
  leakTable();
  std::thread([] { [[maybe_unused]] int* volatile lost = new int; }).join();
}

// Both leave the same bytes in the same place.
HEDDLE_TEST("own leak in place of the library's") {
  static std::atomic<int> phase{0};
  static int** volatile lost;
  together(
      [] {
        for (const int value : {1, 2, 3, 0}) phase = value;
      },
      [] {
        lost = phase == 2 ? new int* : sloppy::makeTable();
        lost = nullptr;
      });
}

HEDDLE_TEST("leak before a bug") {
  leakTable();
  loseUpdate();
}

HEDDLE_TEST("exit") { std::exit(3); }

HEDDLE_TEST("exit before a bug") {
  loseUpdate();
  std::exit(3);
}
