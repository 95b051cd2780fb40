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

HEDDLE_TEST("a calibration and an unset hook are a bound") {
  // options: --reduction states --fact approximate
  // verdict: bounded
  // says: The clock was kept frozen
  twice([] {
    const auto start = Clock::now();
    calibrate();
    ++flag;
    reportIfSlow(start);
  });
}

// The writes use up the work within which every reading is tried with every length.
HEDDLE_TEST("the look for a fallback does not cost the exact search a length of stall") {
  // options: --reduction states
  static std::array<volatile int, 2000> padding;
  const auto timer = [] {
    for (volatile int& word : padding) word = 1;
    if (const auto start = Clock::now(); Clock::now() == start) std::this_thread::yield();
    const auto start = Clock::now();
    const auto took = Clock::now() - start;
    assert(took < 5ms || took > 50ms);  // expect: assertion
    ++flag;
  };
  together(timer, [] { ++flag; });
}

HEDDLE_TEST("by default a late sleep shows a branch") {
  static std::mutex mutex;
  static int slow = 0;
  twice([] {
    const bool wasLate = isLate();
    if (wasLate) std::this_thread::yield();
    const std::lock_guard lock(mutex);
    slow += wasLate ? 1 : 0;
    assert(slow < 2);  // expect: assertion
  });
}

HEDDLE_TEST("each violation of a run is tried with a clock that moves") {
  // options: --keep-going
  together([] { assert(flag == 1); },  // expect: assertion
           [] {
             if (const auto start = Clock::now(); Clock::now() == start) std::this_thread::yield();
             assert(flag == 2);  // expect: assertion
           });
}

HEDDLE_TEST("a violation after a calibration replays") {
  // options: --reduction states --fact approximate
  together([] { calibrate(), flag = 1; },
           [] {
             reportIfSlow(Clock::now());
             calibrate();
             assert(flag == 0);  // expect: assertion
           });
}

HEDDLE_TEST("a hook that is set is called") {
  // options: --reduction states --fact approximate
  profiler = [] { assert(false); };  // expect: assertion
  twice([] { reportIfSlow(Clock::now()); });
}

HEDDLE_TEST("a late load beside a store that has yet to run") {
  // options: --reduction states --fact approximate
  together([] { assert(!isLate() || flag.load(kRelaxed) == 0); },  // expect: assertion
           [] { flag.store(1, kRelaxed); });
}

HEDDLE_TEST("a late load beside a store that has run") {
  // options: --reduction states --fact approximate
  static std::atomic<bool> isStored;
  together([] { flag.store(1, kRelaxed), isStored.store(true, kRelaxed); },
           [] {
             if (isStored.load(kRelaxed) && isLate()) assert(flag.load(kRelaxed) == 1);  // expect: assertion
           });
}

HEDDLE_TEST("a load that ends a release sequence is seen") {
  // options: --reduction states --fact approximate
  static std::atomic<int> data, done;
  together([] { data.store(1, kRelaxed), flag.store(1, std::memory_order_release); },
           [] {
             if (flag.load(kRelaxed) == 1)
               flag.fetch_add(1, kRelaxed), done.store(1, std::memory_order_release);
           },
           [] {
             if (done.load(std::memory_order_acquire) == 0) return;
             if (!isLate()) static_cast<void>(flag.load(std::memory_order_acquire));
             assert(data.load(kRelaxed) == 1);  // expect: assertion
           });
}

HEDDLE_TEST("a late sleep lets a rule see what is between") {
  // options: --reduction states --fact approximate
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

HEDDLE_TEST("rdtsc with a label") {
  unsigned low = 0;
  unsigned high = 0;
  asm goto("rdtsc" : "=a"(low), "=d"(high) : : : done);
done:
  assert((low | high) != 0);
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
