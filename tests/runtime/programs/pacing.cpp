// Loops that back off, renew a deadline, or have no switch point.
#include <unistd.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <semaphore>

#include "together.hpp"

using Clock = std::chrono::steady_clock;

namespace {

/// Two threads contend for a lock, and call `backOff` with their count of failures.
template <typename BackOff>
void contend(const BackOff& backOff) {
  std::atomic<bool> held = false;
  twice([&] {
    for (unsigned failures = 0; held.exchange(true); ++failures) backOff(failures);
    held = false;
  });
}

template <typename Waiter>
void awaitFlag(const Waiter& waiter) {
  std::atomic<bool> ready = false;
  together([&] { waiter(ready); }, [&] { ready = true; });
}

// Unoptimised loops are not shortened.
#ifdef __OPTIMIZE__
constexpr int kTrials = 1000;
#else
constexpr int kTrials = 3;
#endif

[[gnu::noinline]] bool tryFor(const std::atomic<int>& ready, int trials) {
  while (--trials >= 0) {
    if (ready != 0) return true;
  }
  return false;
}

[[gnu::noinline]] bool tryBetween(const std::atomic<int>& ready, int from, int to) {
  for (int trial = from; trial < to; ++trial) {
    if (ready != 0) return true;
  }
  return false;
}

[[gnu::noinline]] int readBelowLargeFrame(const volatile int& number) {
  char buffer[8192];
  asm volatile("" : : "r"(buffer));
  return number;
}

}  // namespace

HEDDLE_TEST("back-off, by a count with no limit") {
  std::atomic<bool> held = false;
  twice([&] {
    for (unsigned failures = 0; held.exchange(true); ++failures) {
      if (failures % 8 == 7) std::this_thread::yield();
      for (unsigned pause = 0; pause < failures; ++pause) __builtin_ia32_pause();
    }
    held = false;
  });
}

HEDDLE_TEST("back-off, that asserts on its count") {
  contend([](unsigned failures) { assert(failures != 20); });  // expect: assertion
}

HEDDLE_TEST("back-off, that reads shared memory late") {
  static int tuning = 0;
  std::atomic<bool> ready = false;
  together(
      [&] {
        for (int failures = 0; !ready; failures = (failures + 1) % 8) {
          if (failures == 5) std::this_thread::sleep_for((tuning + 1) * 1us);  // expect: data-race
        }
      },
      [&] { tuning = 1, ready = true; });  // expect: data-race
}

HEDDLE_TEST("back-off, whose late read is of a freed block") {
  static int* const volatile tuning = new int(1);
  delete tuning;
  awaitFlag([](std::atomic<bool>& ready) {
    for (int failures = 0; !ready; ++failures) {
      if (failures > 5) usleep(*tuning);  // expect: use-after-free
    }
  });
}

HEDDLE_TEST("back-off, that reads its way through a table") {
  static std::array<int, 4> delays{1, 10, 100, 1000};
  std::atomic<bool> ready = false;
  together(
      [&] {
        for (const int* delay = delays.data(); !ready; delay += delay != &delays.back())
          usleep(*delay);  // expect: data-race
      },
      [&] { delays[3] = 500, ready = true; });  // expect: data-race
}

HEDDLE_TEST("back-off, on two objects in turn") {
  static struct Gate {
    std::atomic<bool> isOpen = false;
    int delay = 1;
  } gates[2];  // NOLINT(modernize-avoid-c-arrays)
  const auto await = [](const Gate& gate) __attribute__((noinline)) {
    for (int failures = 0; !gate.isOpen; ++failures) {
      if (failures > 5) usleep(gate.delay);  // expect: data-race
    }
  };
  static volatile int count = 2;
  together(
      [&] {
        for (int index = 0; index < count; ++index) await(gates[index]);
      },
      [] { gates[0].isOpen = true, gates[1].delay = 2, gates[1].isOpen = true; });  // expect: data-race
}

HEDDLE_TEST("back-off, whose sleep outlasts another thread's patient wait") {
  // options: --patience 1s
  std::atomic<bool> ready = false;
  std::binary_semaphore done(0);
  together(
      [&] {
        for (int failures = 0; !ready; ++failures) failures < 8 ? sched_yield() : sleep(60);
        done.release();
      },
      [&] { ready = true, assert(done.try_acquire_for(3s)); });  // expect: assertion
}

HEDDLE_TEST("back-off, that sets a local late") {
  awaitFlag([](std::atomic<bool>& ready) {
    bool slow = false;
    for (int failures = 0; !ready; failures = (failures + 1) % 8) {
      if (failures == 5) slow = true, std::this_thread::yield();
    }
    assert(!slow);  // expect: assertion
  });
}

HEDDLE_TEST("back-off, for ever") {
  std::atomic<bool> ready = false;
  together([&] {
    for (unsigned failures = 0; !ready; ++failures) {  // expect: livelock
      if (failures > 16) __builtin_ia32_pause();
    }
  });
}

HEDDLE_TEST("back-off, whose callee hangs late") {
  const auto rest = [](unsigned failures) __attribute__((noinline)) {
    while (failures == 6) sched_yield();  // expect: livelock
  };
  awaitFlag([&](std::atomic<bool>& ready) {
    for (unsigned failures = 0; !ready; failures = (failures + 1) % 8) rest(failures);
  });
}

HEDDLE_TEST("back-off, whose pause steps over its limit") {
  // verdict: error
  // options: --step-time-limit 1
  awaitFlag([](std::atomic<bool>& ready) {
    for (unsigned failures = 0; !ready; failures = (failures + 1) % 8) {
      for (unsigned pause = 0; failures > 5 && pause != failures; pause += 2) __builtin_ia32_pause();
    }
  });
}

HEDDLE_TEST("a run of yields") {
  together([] {
    for (int count = 0; count < 5; ++count) std::this_thread::yield();
  });
}

HEDDLE_TEST("trials, and then a blocking lock") {
  std::mutex mutex;
  const auto work = [&] {
    bool held = false;
    for (int left = kTrials; left > 0 && !(held = mutex.try_lock()); --left) __builtin_ia32_pause();
    HEDDLE_SOMETIMES(!held);
    if (!held) mutex.lock();
    mutex.unlock();
  };
  together(work, work, work);
}

HEDDLE_TEST("trials, given up once") {
  std::atomic<int> ready = 0;
  together([&] { assert(tryFor(ready, 10) || !tryFor(ready, 10)); },  // expect: assertion
           [&] { ready = 1; });
}

HEDDLE_TEST("trials, whose count goes on in another call") {
  std::atomic<int> ready = 0;
  together([&] { assert(tryBetween(ready, 0, 10) || !tryBetween(ready, 10, 20)); },  // expect: assertion
           [&] { ready = 1; });
}

HEDDLE_TEST("trials, whose last succeeds too late") {
  std::atomic<int> ready = 0;
  together(
      [&] {
        for (int left = 40;;) {
          const int seen = ready;
          if (--left == 0) return assert(seen == 0);  // expect: assertion
          if (seen != 0) return;
        }
      },
      [&] { ready = 1; });
}

HEDDLE_TEST("trials, whose count is used") {
  std::atomic<int> ready = 0;
  together(
      [&] {
        int left = 10;
        while (left > 0 && ready == 0) --left;
        assert(left != 3);  // expect: assertion
      },
      [&] { ready = 1; });
}

HEDDLE_TEST("trials, that go on after a success") {
  std::atomic<int> ready = 0;
  std::atomic<int> successes = 0;
  together(
      [&] {
        for (int left = 10; left > 0; --left) {
          if (ready != 0) ++successes;
        }
      },
      [&] { ready = 1; });
  assert(successes != 2);  // expect: assertion
}

HEDDLE_TEST("trials, whose limit is what they read") {
  std::atomic<int> limit = 10;
  together(
      [&] {
        int seen = 0;
        for (int count = 0; (seen = limit) != count; ++count) {
          if (count > 20) return;
        }
        assert(seen != 7);  // expect: assertion
      },
      [&] { limit = 7, limit = 10; });
}

HEDDLE_TEST("deadline, renewed for each wait") {
  std::mutex mutex;
  std::condition_variable changed;
  bool ready = false;
  together(
      [&] {
        std::unique_lock lock(mutex);
        while (!ready) changed.wait_until(lock, Clock::now() + 100ms);
      },
      [&] {
        const std::lock_guard lock(mutex);
        ready = true;
        changed.notify_one();
      });
}

HEDDLE_TEST("deadline, renewed until a later one") {
  std::mutex mutex;
  std::condition_variable never;
  together([&] {
    std::unique_lock lock(mutex);
    const auto start = Clock::now();
    for (auto now = start; now - start < 24h; now = Clock::now()) never.wait_until(lock, now + 100ms);
    assert(false);  // expect: assertion
  });
}

HEDDLE_TEST("deadline, renewed until a warning that comes before the end") {
  std::mutex mutex;
  std::condition_variable never;
  together([&] {
    std::unique_lock lock(mutex);
    const auto start = Clock::now();
    for (auto now = start; now - start < 10s; now = Clock::now()) {
      assert(now - start < 2s);  // expect: assertion
      never.wait_until(lock, now + 100ms);
    }
  });
}

HEDDLE_TEST("deadline, renewed and measured from a time that is no local") {
  // verdict: bounded
  // options: --stalls 0
  // says: The loop at pacing.cpp:
  static std::chrono::system_clock::time_point start;
  start = std::chrono::system_clock::now();
  std::mutex mutex;
  std::condition_variable never;
  together([&] {
    std::unique_lock lock(mutex);
    for (;;) {
      const auto now = std::chrono::system_clock::now();
      if (now - start > 10s) break;
      assert(now - start < 2s);
      never.wait_until(lock, now + 100ms);
    }
  });
}

HEDDLE_TEST("deadline, renewed for a future") {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  together(
      [&] {
        while (future.wait_until(Clock::now() + 10ms) != std::future_status::ready) continue;
      },
      [&] { promise.set_value(); });
}

HEDDLE_TEST("deadline, an hour of polling away") {
  // options: --stalls 0
  awaitFlag([](std::atomic<bool>& ready) {
    const auto start = Clock::now();
    while (!ready && Clock::now() - start < 1h) std::this_thread::sleep_for(1ms);
    HEDDLE_SOMETIMES(Clock::now() - start >= 1h);
    assert(Clock::now() - start < 3h);
  });
}

HEDDLE_TEST("a period that is counted in a polling loop") {
  std::atomic<int> ticks = 0;
  together([&] {
    for (auto last = Clock::now(); ticks < 3;) {
      std::this_thread::sleep_for(1ms);
      if (const auto now = Clock::now(); now - last > 1min) last = now, ++ticks;
    }
  });
}

HEDDLE_TEST("spin on a volatile flag") {
  static volatile bool ready = false;
  together(
      [] {
        while (!ready) continue;  // expect: data-race
      },
      [] { ready = true; });  // expect: data-race
}

HEDDLE_TEST("spin on a plain flag, which the compiler reads once") {
  static bool ready = false;
  together(
      [] {
        while (!ready) __builtin_ia32_pause();  // expect: data-race
      },
      [] { ready = true; });  // expect: data-race
}

HEDDLE_TEST("spin on a volatile flag that nobody sets") {
  static volatile bool ready = false;
  together([] {
    while (!ready) continue;  // expect: livelock
  });
}

HEDDLE_TEST("a long computation") {
  static volatile int one = 1;
  together([] {
    int sum = 0;
    for (int count = 0; count < 12'000'000; ++count) sum += one;
    assert(sum == 12'000'000);
  });
}

HEDDLE_TEST("a long computation, counted far up the stack") {
  static volatile int one = 1;
  together([] {
    int sum = 0;
    for (int count = 0; count < 500'000; ++count) sum += readBelowLargeFrame(one);
    assert(sum == 500'000);
  });
}

HEDDLE_TEST("back-off, whose sleeps stay within the patience") {
  // options: --patience 1s
  awaitFlag([](std::atomic<bool>& ready) {
    for (int failures = 0; !ready; ++failures) failures < 16 ? sched_yield() : usleep(1000);
  });
}
