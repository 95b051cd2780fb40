// Timed waits. expected.tsv has each test's verdict.
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <future>
#include <mutex>
#include <semaphore>

#include "../../runtime/programs/together.hpp"

namespace {

using Clock = std::chrono::steady_clock;

/// The library converts its deadlines, and asks it again after each wait.
struct OwnClock {
  using duration = Clock::duration;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<OwnClock>;
  static constexpr bool is_steady = true;
  static time_point now() { return time_point(Clock::now().time_since_epoch()); }
};

struct ManualClock : OwnClock {
  using time_point = std::chrono::time_point<ManualClock>;
  static time_point now() { return {}; }
};

std::mutex mutex;
std::condition_variable changed;
std::atomic<bool> flag;
bool ready;
bool dirty;

bool isReady() { return ready; }

void makeReady() {
  const std::lock_guard lock(mutex);
  ready = true;
  changed.notify_one();
}

template <typename Deadline>
void expectReadyBy(Deadline deadline) {
  together([] { makeReady(); },
           [&] {
             std::unique_lock lock(mutex);
             const bool isInTime = changed.wait_until(lock, deadline, isReady);
             assert(isInTime);
           });
}

void flushPeriodically(Clock::duration period) {
  const auto flush = [=] {
    std::unique_lock lock(mutex);
    while (!changed.wait_for(lock, period, isReady)) dirty = false;
  };
  together(flush, [] {
    std::unique_lock lock(mutex);
    dirty = true;
    lock.unlock();
    std::this_thread::sleep_for(10s);
    lock.lock();
    assert(!dirty);
    lock.unlock();
    makeReady();
  });
}

}  // namespace

HEDDLE_TEST("steady_clock") { expectReadyBy(Clock::now() + 2s); }
HEDDLE_TEST("system_clock") { expectReadyBy(std::chrono::system_clock::now() + 2s); }
HEDDLE_TEST("file_clock") { expectReadyBy(std::chrono::file_clock::now() + 2s); }
HEDDLE_TEST("own_clock") { expectReadyBy(OwnClock::now() + 2s); }
HEDDLE_TEST("no_deadline") { expectReadyBy(Clock::time_point::max()); }

HEDDLE_TEST("no_deadline_lost_wake_up") {
  const auto set = [] {
    flag = true;
    changed.notify_one();
  };
  together(set, [] {
    std::unique_lock lock(mutex);
    changed.wait_until(lock, Clock::time_point::max(), [] { return flag.load(); });
  });
}

HEDDLE_TEST("deadline_mostly_slept") {
  const auto deadline = Clock::now() + 1500ms;
  together([] { std::this_thread::sleep_for(900ms); });
  expectReadyBy(deadline);
}

HEDDLE_TEST("future_guard") {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  together([&] { promise.set_value(); }, [&] { assert(future.wait_for(1h) == std::future_status::ready); });
}

HEDDLE_TEST("guard_finds_a_hang") {
  std::binary_semaphore done(0);
  together([] {}, [&] { assert(done.try_acquire_for(1h)); });
}

HEDDLE_TEST("lock_guard") {
  std::timed_mutex timed;
  twice([&] {
    assert(timed.try_lock_for(1h));
    timed.unlock();
  });
}

HEDDLE_TEST("waiter_may_lock_first") {
  std::timed_mutex timed;
  together([&] { flag = timed.try_lock(); }, [&] { ready = timed.try_lock_for(1h); });
  assert(!ready);
}

HEDDLE_TEST("shortest_wait_ends_first") {
  std::binary_semaphore done(0);
  const auto work = [&] {
    std::this_thread::sleep_for(2s);
    done.release();
  };
  together([&] { assert(done.try_acquire_for(1h)); }, work);
}

HEDDLE_TEST("short_wait_ends_first") {
  std::binary_semaphore done(0);
  const auto work = [&] {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, 10ms, isReady);
    done.release();
  };
  together([&] { assert(done.try_acquire_for(1h)); }, work);
}

HEDDLE_TEST("close_waits_end_in_either_order") {
  const auto check = [] {
    std::this_thread::sleep_for(2500ms);
    assert(flag);
  };
  together(check, [] {
    std::this_thread::sleep_for(2s);
    flag = true;
  });
}

HEDDLE_TEST("short_sleeps_add_up") {
  std::binary_semaphore done(0);
  const auto work = [&] {
    for (int round = 0; round < 5; ++round) std::this_thread::sleep_for(500ms);
    done.release();
  };
  together([&] { assert(done.try_acquire_for(2s)); }, work);
}

HEDDLE_TEST("sleep_lets_a_store_arrive") {
  together([] { flag.store(true, kRelaxed); },
           [] {
             std::this_thread::sleep_for(2s);
             assert(flag.load(kRelaxed));
           });
}

HEDDLE_TEST("sleep_does_not_synchronise") {
  together([] { ready = true; },
           [] {
             std::this_thread::sleep_for(2s);
             assert(ready);
           });
}

HEDDLE_TEST("spinner_outlasts_a_sleep") {
  const auto set = [] {
    std::this_thread::sleep_for(2s);
    flag = true;
  };
  together(set, [] {
    while (!flag) continue;
    assert(!"reached");
  });
}

HEDDLE_TEST("short_period") { flushPeriodically(10ms); }
HEDDLE_TEST("long_period") { flushPeriodically(2s); }

static void waitASecond(clockid_t ofCondition, clockid_t ofDeadline) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, ofCondition);
  pthread_cond_t condition;
  pthread_cond_init(&condition, &attributes);
  together([&] {
    timespec deadline{};
    clock_gettime(ofDeadline, &deadline);
    ++deadline.tv_sec;
    const std::lock_guard lock(mutex);
    while (pthread_cond_timedwait(&condition, mutex.native_handle(), &deadline) == 0) continue;
    timespec now{};
    clock_gettime(ofDeadline, &now);
    assert(now.tv_sec >= deadline.tv_sec);
  });
}

HEDDLE_TEST("monotonic_condition") { waitASecond(CLOCK_MONOTONIC, CLOCK_MONOTONIC); }
HEDDLE_TEST("uptime_for_a_date") { waitASecond(CLOCK_REALTIME, CLOCK_MONOTONIC); }
HEDDLE_TEST("date_for_an_uptime") { waitASecond(CLOCK_MONOTONIC, CLOCK_REALTIME); }

static void awaitTimer(clockid_t ofDeadline) {
  itimerspec setting{};
  clock_gettime(ofDeadline, &setting.it_value);
  const time_t due = ++setting.it_value.tv_sec;
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr);
  std::uint64_t expiries = 0;
  assert(read(timer, &expiries, sizeof expiries) > 0);
  clock_gettime(ofDeadline, &setting.it_value);
  assert(setting.it_value.tv_sec >= due);
}

HEDDLE_TEST("monotonic_timer") { awaitTimer(CLOCK_MONOTONIC); }
HEDDLE_TEST("date_for_a_monotonic_timer") { awaitTimer(CLOCK_REALTIME); }

[[gnu::noinline]] static double uptime() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// At the first reading, the loop's local holds what the execution before has left there.
HEDDLE_TEST("poll_with_a_budget") {
  std::array<int, 2> ends{};
  assert(pipe(ends.data()) == 0);
  together(
      [&] {
        const double end = uptime() + 1;
        for (double left = 0; (left = end - uptime()) > 0;) {
          pollfd wanted{ends[0], POLLIN, 0};
          if (poll(&wanted, 1, static_cast<int>(left * 1000) + 1) > 0) return;
        }
      },
      [&] { assert(write(ends[1], "x", 1) == 1); });
}

/// The second wait returns at once, and the sleep has used up half of the first.
template <typename Wait>
static void waitTwice(Wait wait, bool expectsTooMuch) {
  const auto start = Clock::now();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  for (int attempt = 0; attempt < 2; ++attempt) wait(start + std::chrono::seconds(2));
  assert(Clock::now() - start >= std::chrono::milliseconds(expectsTooMuch ? 2100 : 2000));
}

static void waitOnCondition(Clock::time_point deadline) {
  std::mutex own;
  std::unique_lock lock(own);
  std::condition_variable().wait_until(lock, deadline, [] { return false; });
}

static void waitOnFuture(Clock::time_point deadline) {
  std::promise<void> promise;
  promise.get_future().wait_until(deadline);
}

HEDDLE_TEST("spent_deadline") { waitTwice(waitOnCondition, false), waitTwice(waitOnFuture, false); }
HEDDLE_TEST("spent_deadline_of_a_condition") { waitTwice(waitOnCondition, true); }
HEDDLE_TEST("spent_deadline_of_a_future") { waitTwice(waitOnFuture, true); }

HEDDLE_TEST("timer_expires_before_its_pause") {
  together([] {
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    const itimerspec running{.it_value = {2, 0}}, paused{};
    itimerspec left{};
    timerfd_settime(timer, 0, &running, nullptr);
    timerfd_settime(timer, 0, &paused, &left);
    assert(left.it_value.tv_sec != 0 || left.it_value.tv_nsec != 0);
  });
}

HEDDLE_TEST("clock_that_stands_still") {
  std::promise<void> promise;
  std::binary_semaphore permit(0);
  together([&] { promise.set_value(), permit.release(); },
           [&, future = promise.get_future()] {
             assert(future.wait_until(ManualClock::now() + 1ms) == std::future_status::ready);
             assert(permit.try_acquire_until(ManualClock::now() + 1ms));
           });
}

HEDDLE_TEST("only_a_short_time_out_shows_the_flag") {
  bool wasLate = false;
  const auto work = [] {
    flag = true;
    for (std::unique_lock lock(mutex); !ready;) changed.wait_for(lock, 100ms);
  };
  std::thread worker(work);
  if ((wasLate = !flag)) std::this_thread::sleep_for(2s);
  {
    const std::lock_guard lock(mutex);
    ready = true;
  }
  worker.join();
  assert(!wasLate);
}

HEDDLE_TEST("poller_wakes_before_a_longer_wait_ends") {
  auto poller = std::async(std::launch::async, [] {
    while (!flag) std::this_thread::sleep_for(2s);
  });
  flag = true;
  assert(poller.wait_for(60s) == std::future_status::ready);
}
