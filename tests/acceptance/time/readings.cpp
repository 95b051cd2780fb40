// Code that reads the clock. expected.tsv has each test's verdict.
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <mutex>
#include <semaphore>

#include "../../runtime/programs/together.hpp"

namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
std::atomic<bool> flag;
Clock::time_point last;
int counter;

long nanoseconds() { return Clock::now().time_since_epoch().count(); }

template <typename Action>
void underLock(Action action) {
  const std::lock_guard lock(mutex);
  action();
}

void limitRate(bool readsFirst) {
  twice([=] {
    auto now = readsFirst ? Clock::now() : Clock::time_point{};
    const std::lock_guard lock(mutex);
    if (!readsFirst) now = Clock::now();
    assert(now >= last);
    last = now;
  });
}

/// Counts outside the lock if the time since the start lies in the window.
void countWithin(Clock::duration from, Clock::duration to) {
  last = Clock::now();
  const auto countLate = [=] {
    const auto elapsed = Clock::now() - last;
    if (elapsed > from && elapsed < to) ++counter;
  };
  together(countLate, [] { counter = 0; });
}

void pollWithGuard() {
  const auto poll = [] {
    const auto deadline = Clock::now() + 5s;
    while (!flag) {
      assert(Clock::now() < deadline);
      std::this_thread::sleep_for(1ms);
    }
  };
  together(poll, [] { flag = true; });
}

}  // namespace

HEDDLE_TEST("read_before_lock") { limitRate(true); }
HEDDLE_TEST("read_under_lock") { limitRate(false); }

HEDDLE_TEST("only_printed") {
  twice([] {
    const long now = nanoseconds();
    const std::lock_guard lock(mutex);
    std::printf("%ld\n", now);
    last = Clock::now();
    ++counter;
  });
}

HEDDLE_TEST("branch_after_a_second") { countWithin(1s, Clock::duration::max()); }
HEDDLE_TEST("branch_in_a_window") { countWithin(100ms, 130ms); }

HEDDLE_TEST("one_stall_makes_both_late") {
  last = Clock::now();
  twice([] {
    if (Clock::now() - last > 1s) ++counter;
  });
}

HEDDLE_TEST("expires_between_calls") {
  last = Clock::now() + 1ms;
  counter = 1;
  twice([] {
    {
      const std::lock_guard lock(mutex);
      if (Clock::now() > last) counter = 0;
      if (counter == 0) return;
    }
    const std::lock_guard lock(mutex);
    assert(counter == 1);
  });
}

HEDDLE_TEST("two_stalls") {
  const auto isSlow = [] {
    const auto start = Clock::now();
    return Clock::now() - start > 1s;
  };
  together([&] { counter = isSlow() + isSlow(); });
  assert(counter < 2);
}

HEDDLE_TEST("second_boundary") {
  together([] {
    const std::time_t start = std::time(nullptr);
    assert(std::time(nullptr) == start);
  });
}

HEDDLE_TEST("watchdog") {
  static std::atomic<long> heartbeat;
  const auto beat = [] {
    std::this_thread::sleep_for(1ms);
    heartbeat.store(nanoseconds(), kRelaxed);
  };
  together(beat, [] {
    const long seen = heartbeat.load(kRelaxed);
    assert(nanoseconds() >= seen);
  });
}

// Nothing causal orders the readings, only the value that the load has missed.
HEDDLE_TEST("history_in_real_time") {
  long before = 0;
  long after = 0;
  bool seen = false;
  const auto look = [&] {
    before = nanoseconds();
    seen = flag;
  };
  together(look, [&] {
    flag = true;
    after = nanoseconds();
  });
  assert(seen || before < after);
}

HEDDLE_TEST("readings_do_not_synchronise") {
  long first = 0;
  const auto write = [&] {
    counter = 1;
    first = nanoseconds();
  };
  long second = 0;
  together(write, [&] {
    second = nanoseconds();
    std::this_thread::sleep_for(1s);
    counter = 2;
  });
  assert(first != second);
}

HEDDLE_TEST("sleep_takes_its_time") {
  twice([] {
    const auto start = Clock::now();
    std::this_thread::sleep_for(10ms);
    assert(Clock::now() - start >= 10ms);
  });
}

HEDDLE_TEST("busy_for_a_while") {
  twice([] {
    const auto deadline = Clock::now() + 50ms;
    while (Clock::now() < deadline) continue;
  });
}

HEDDLE_TEST("poll_with_guard") { pollWithGuard(); }

HEDDLE_TEST("guard_that_must_fail") {
  const auto spin = [] {
    const auto deadline = Clock::now() + 5s;
    while (!flag) assert(Clock::now() < deadline);
  };
  together(spin, [] {});
}

HEDDLE_TEST("late_success_of_a_trial") {
  const auto update = [] {
    const auto start = Clock::now();
    for (int attempt = 0; attempt < 20; ++attempt, usleep(100'000)) {
      if (!mutex.try_lock()) continue;
      mutex.unlock();
      if (Clock::now() - start > 1s) ++counter;
      return;
    }
  };
  together(update, [] {
    const std::lock_guard lock(mutex);
    counter = 0;
  });
}

HEDDLE_TEST("both_between_two_limits") {
  const auto start = Clock::now();
  twice([=] {
    const auto elapsed = Clock::now() - start;
    if (elapsed > 30s && elapsed <= 60s) ++counter;
  });
}

HEDDLE_TEST("between_two_limits_in_a_later_run") {
  const auto start = Clock::now();
  const auto check = [=] {
    const auto elapsed = Clock::now() - start;
    const bool isSet = flag;
    assert(!isSet || elapsed < 5s || elapsed > 10s);
  };
  together(check, [] { flag = true; });
}

// In these three, two paths come to one state under a frozen clock, and only one of them fails later.
HEDDLE_TEST("late_mark_that_a_renewal_clears") {
  const auto watch = [] {
    const auto start = Clock::now();
    const std::lock_guard lock(mutex);
    counter = Clock::now() - start > 1s;
  };
  together(watch, [] { underLock([] { counter = 0; }); });
  twice([] { flag = true; });
  assert(counter == 0);
}

HEDDLE_TEST("older_stamp_written_last") {
  together([] {});
  const auto older = Clock::now();
  const auto newer = Clock::now();
  together([&] { underLock([&] { last = older; }); }, [&] { underLock([&] { last = newer; }); });
  twice([] { flag = true; });
  assert(last >= newer);
}

HEDDLE_TEST("late_write_that_one_order_of_locks_guards") {
  std::atomic<bool> done = false;
  const auto early = [&] {
    counter = 1;
    underLock([] {});
    done.store(true, kRelaxed);
  };
  together(early, [&] {
    underLock([] {});
    while (!done.load(kRelaxed)) continue;
    twice([] { flag = true; });
    if (const auto start = Clock::now(); Clock::now() - start > 1s) counter = 2;
  });
}

HEDDLE_TEST("one_more_permit_if_late") {
  std::counting_semaphore<8> permits(0);
  const auto work = [&] {
    permits.acquire();
    ++counter;
    permits.release();
  };
  together(work, work, [&] {
    const auto start = Clock::now();
    permits.release(1 + (Clock::now() - start > 1s));
  });
}

HEDDLE_TEST("one_more_choice_if_late") {
  together([] {});
  const auto start = Clock::now();
  assert(heddle::choose(2 + (Clock::now() - start > 1s)) != 2);
}

HEDDLE_TEST("gap_between_two_of_many_readings") {
  together([] {});
  std::array<Clock::time_point, 8> times;
  for (auto& time : times) time = Clock::now();
  assert(times[5] - times[4] < 1s);
}

// The race is found at the stall, after another thread has taken the lock that the same step gave up.
HEDDLE_TEST("stall_in_the_step_of_an_unlock") {
  together([] { underLock([] { ++counter; }); },
           [] {
             const auto start = Clock::now();
             underLock([] { ++counter; });
             if (Clock::now() - start > 50ms) ++counter;
           });
}
