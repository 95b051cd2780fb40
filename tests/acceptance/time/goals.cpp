// Goals that depend on the clock. expected.tsv has each test's verdict.
#include <mutex>

#include "../../runtime/programs/together.hpp"

namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
std::atomic<int> count;
int table[1000];

bool standsStill() {
  const auto first = Clock::now();
  return Clock::now() == first;
}

bool takesASecond() {
  const auto first = Clock::now();
  return Clock::now() - first > 1s;
}

/// True in one of so many long runs that most are not tried with other clocks.
bool isRareRun() {
  const bool isRare = heddle::choose(2000) == 1234;
  for (volatile int& entry : table) entry = 1;
  static_cast<void>(Clock::now());
  return isRare;
}

}  // namespace

HEDDLE_TEST("equal_readings") {
  together([] { HEDDLE_SOMETIMES(standsStill()); }, [] { ++count; });
}

HEDDLE_TEST("flag_of_equal_readings") {
  bool flag = false;
  twice([&] {
    const std::lock_guard lock(mutex);
    if (standsStill()) flag = true;
  });
  HEDDLE_SOMETIMES(flag);
}

// The search learns that time matters only after the frozen clock has met the goal.
HEDDLE_TEST("count_of_equal_readings") {
  twice([] {
    if (standsStill()) ++count;
  });
  HEDDLE_SOMETIMES(count == 2);
}

HEDDLE_TEST("equal_readings_of_two_threads") {
  Clock::time_point one;
  Clock::time_point other;
  together([&] { one = Clock::now(); }, [&] { other = Clock::now(); });
  HEDDLE_SOMETIMES(one == other);
}

// One thread has read the clock before a store that the other, which reads it afterwards, has overwritten.
HEDDLE_TEST("readings_against_the_order_of_stores") {
  Clock::time_point before;
  Clock::time_point after;
  together(
      [&] {
        for (int reading = 0; reading < 3; ++reading) before = Clock::now();
        count = 1;
      },
      [&] {
        count = 2;
        after = Clock::now();
      });
  HEDDLE_SOMETIMES(count == 2 && after < before);
}

HEDDLE_TEST("equal_readings_in_a_rare_run") {
  if (isRareRun()) HEDDLE_SOMETIMES(standsStill());
}

HEDDLE_TEST("different_readings") {
  together([] { HEDDLE_SOMETIMES(!standsStill()); }, [] { ++count; });
}

HEDDLE_TEST("stall_or_none") {
  together(
      [] {
        const bool isLate = takesASecond();
        HEDDLE_SOMETIMES(isLate);
        HEDDLE_SOMETIMES(!isLate);
      },
      [] { ++count; });
}

HEDDLE_TEST("stall_in_a_rare_run") {
  if (isRareRun()) HEDDLE_SOMETIMES(takesASecond());
}

// What was met before the search learnt of time is met again.
HEDDLE_TEST("goals_beside_the_clock") {
  HEDDLE_SOMETIMES(count == 0);
  const bool readsClock = heddle::choose(3) == 1;
  together(
      [&] {
        while (count == 0) HEDDLE_SOMETIMES(!readsClock);
      },
      [&] { count = readsClock && takesASecond() ? 2 : 1; });
  HEDDLE_SOMETIMES(!readsClock && count == 1);
  HEDDLE_SOMETIMES(count == 2);
}
