// Branches on the time whose arms differ only in sleeps, or in loads that can have one value.
#include <x86intrin.h>

#include <cstdint>
#include <mutex>

#include "together.hpp"

using Clock = std::chrono::steady_clock;

namespace {

std::atomic<void (*)()> profiler;
std::atomic<int> flag;

/// Takes longer under a frozen clock, and after a stall.
void calibrate() {
  for (int round = 0; round < 4; ++round) {
    const auto start = Clock::now();
    std::this_thread::sleep_for(1ms);
    if (const auto took = Clock::now() - start; took >= 1ms && took < 2ms) return;
  }
}

void reportIfSlow(Clock::time_point start) {
  if (Clock::now() == start) return;
  if (const auto report = profiler.load(std::memory_order_acquire)) report();
}

bool isLate() {
  const auto start = Clock::now();
  return Clock::now() - start > 1s;
}

template <typename Half>
std::uint64_t cyclesFromHalves() {
  Half low = 0;
  Half high = 0;
  asm volatile("rdtsc" : "=a"(low), "=d"(high));
  return std::uint64_t{high} << 32 | low;
}

}  // namespace

HEDDLE_TEST("a calibration and an unset hook add no executions") {
  // says: (2 executions
  // options: --reduction optimal
  static std::mutex mutex;
  twice([] {
    const auto start = Clock::now();
    calibrate();
    const std::lock_guard lock(mutex);
    reportIfSlow(start);
  });
}

HEDDLE_TEST("a violation after a calibration replays") {
  together([] { calibrate(), flag = 1; },
           [] {
             reportIfSlow(Clock::now());
             calibrate();
             assert(flag == 0);  // expect: assertion
           });
}

HEDDLE_TEST("so does one that the state search finds") {
  // options: --reduction states
  together([] { calibrate(), flag = 1; },
           [] {
             calibrate();
             assert(flag == 0);  // expect: assertion
           });
}

HEDDLE_TEST("a hook that is set is called") {
  profiler = [] { assert(false); };  // expect: assertion
  twice([] { reportIfSlow(Clock::now()); });
}

HEDDLE_TEST("a late load beside a store that has yet to run") {
  together([] { assert(!isLate() || flag.load(kRelaxed) == 0); },  // expect: assertion
           [] { flag.store(1, kRelaxed); });
}

HEDDLE_TEST("a late load beside a store that has run") {
  static std::atomic<bool> isStored;
  together([] { flag.store(1, kRelaxed), isStored.store(true, kRelaxed); },
           [] {
             if (isStored.load(kRelaxed) && isLate()) assert(flag.load(kRelaxed) == 1);  // expect: assertion
           });
}

HEDDLE_TEST("a late sleep lets a rule see what is between") {
  static int first = 0;
  static int second = 0;
  HEDDLE_ALWAYS(first + second < 2);  // expect: invariant
  const auto raiseBriefly = [](int& own) {
    own = 1;
    if (isLate()) std::this_thread::sleep_for(1ms);
    own = 0;
  };
  together([&] { raiseBriefly(first); }, [&] { second = 1, flag = 1, second = 0; });
}

HEDDLE_TEST("each form of rdtsc reads one clock") {
  twice([] {
    unsigned processor = 0;
    std::uint64_t last = __rdtscp(&processor);
    for (const auto read : {cyclesFromHalves<std::uint32_t>, cyclesFromHalves<std::uint64_t>,
                            +[]() -> std::uint64_t { return __rdtsc(); }}) {
      std::this_thread::sleep_for(5s);
      assert(read() - last >= 5'000'000'000);
      last = read();
      assert(__rdtscp(&processor) > last);
    }
  });
}
