// How sleeps and waits add up, above all under --patience.
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <semaphore>
#include <utility>

#include "together.hpp"

using Clock = std::chrono::steady_clock;
using std::this_thread::sleep_for;

HEDDLE_TEST("sleep_until counts the time already slept") {
  const auto start = Clock::now();
  const auto date = std::chrono::system_clock::now();
  for (int tick = 1; tick <= 8; ++tick) std::this_thread::sleep_until(start + tick * 100ms);
  for (int tick = 9; tick <= 12; ++tick) std::this_thread::sleep_until(date + tick * 100ms);
  const auto elapsed = Clock::now() - start;
  assert(elapsed >= 1200ms && elapsed < 1300ms);
}

HEDDLE_TEST("a wait that is woken does not begin again") {
  // options: --patience 1s
  std::mutex mutex;
  std::condition_variable changed;
  int done = 0;
  together(
      [&] {
        for (int job = 0; job < 3; ++job) {
          sleep_for(3s);
          const std::lock_guard lock(mutex);
          ++done;
          changed.notify_all();
        }
      },
      [&] {
        std::unique_lock lock(mutex);
        assert(changed.wait_for(lock, 5s, [&] { return done == 3; }));  // expect: assertion
      });
}

HEDDLE_TEST("a few short sleeps outlast a long one") {
  // options: --patience 1s
  // verdict: bounded
  // says: Shorter sleeps and waits add up to more than the wait at patience.cpp
  std::atomic<bool> isDone = false;
  together([&] { sleep_for(2s), isDone = true; },
           [&] {
             for (int nap = 0; nap < 4; ++nap) sleep_for(900ms);
             assert(!isDone);
           });
}

HEDDLE_TEST("many short sleeps outlast a long one") {
  // options: --patience 1s
  std::atomic<bool> isDone = false;
  together([&] { sleep_for(2s), isDone = true; },
           [&] {
             for (int nap = 0; nap < 40; ++nap) sleep_for(100ms);
             assert(!isDone);  // expect: assertion
           });
}

HEDDLE_TEST("a counted poll outlasts a long sleep") {
  // options: --patience 1s
  // verdict: bounded
  // says: add up to the patience
  std::atomic<bool> isDone = false;
  together([&] { sleep_for(2s), isDone = true; },
           [&] {
             static int polls = 0;
             while (!isDone && ++polls < 100) sleep_for(100ms);
             assert(isDone);
           });
}

HEDDLE_TEST("a guard waits for a ticker") {
  // options: --patience 1s
  // verdict: bounded
  std::atomic<bool> stops = false;
  std::binary_semaphore ticked(0);
  together(
      [&] {
        for (static int ticks = 0; !stops; sleep_for(10ms)) {
          if (++ticks == 3) ticked.release();
        }
      },
      [&] { assert(ticked.try_acquire_for(5s)), stops = true; });
}

HEDDLE_TEST("a poll gives up beside a ticker") {
  // options: --patience 1s
  std::atomic<int> ticks = 0;
  std::atomic<bool> stops = false;
  together(
      [&] {
        while (!stops) ++ticks, sleep_for(10ms);
      },
      [&] {
        const auto deadline = Clock::now() + 5s;
        while (!stops && Clock::now() < deadline) sleep_for(10ms);
        assert(stops.exchange(true));  // expect: assertion
      });
}

HEDDLE_TEST("a guard outlasts a poller that holds the lock between its waits") {
  // options: --patience 1s
  std::mutex mutex;
  std::condition_variable changed;
  std::binary_semaphore done(0);
  bool stops = false;
  together(
      [&] {
        std::unique_lock lock(mutex);
        while (!stops) changed.wait_for(lock, 1ms);
      },
      [&] {
        mutex.lock();
        stops = true;
        mutex.unlock();
        done.release();
      },
      [&] { assert(done.try_acquire_for(1h)); });
}

HEDDLE_TEST("a long sleep ends beside two pollers that share a lock") {
  // options: --patience 1s
  std::mutex mutex;
  std::condition_variable changed;
  bool stops = false;
  const auto poll = [&] {
    std::unique_lock lock(mutex);
    while (!stops) changed.wait_for(lock, 1ms);
  };
  together(poll, poll, [&] {
    std::this_thread::sleep_for(2s);
    const std::lock_guard lock(mutex);
    assert(std::exchange(stops, true));  // expect: assertion
  });
}

HEDDLE_TEST("a wait times out beside a slow heartbeat") {
  // options: --patience 1s
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> stops = false;
  together(
      [&] {
        while (!stops) sleep_for(2s), changed.notify_all();
      },
      [&] {
        std::unique_lock lock(mutex);
        stops = !changed.wait_for(lock, 5s, [] { return false; });
      });
}

HEDDLE_TEST("a poller sleeps through the time at which it is told to stop") {
  // options: --patience 1s
  std::atomic<bool> stops = false;
  const auto start = Clock::now();
  together(
      [&] {
        while (!stops) sleep_for(9s);
      },
      [&] { sleep_for(5s), stops = true; });
  assert(Clock::now() - start < 8s);  // expect: assertion
}

HEDDLE_TEST("short sleeps and a long one outlast a longer one") {
  // options: --patience 1s
  std::atomic<bool> isDone = false;
  together([&] { sleep_for(5s), isDone = true; },
           [&] {
             for (int nap = 0; nap < 10; ++nap) sleep_for(500ms);
             sleep_for(2s);
             assert(!isDone);  // expect: assertion
           });
}

HEDDLE_TEST("short polls outlast a sleep that the exit cuts off") {
  // options: --patience 1s
  // verdict: bounded
  // says: add up to more than another thread's long one
  std::thread([] { sleep_for(2s), assert(false); }).detach();
  for (int nap = 0; nap < 8; ++nap) poll(nullptr, 0, 500);
}

HEDDLE_TEST("a deadline that has passed does not lengthen the next") {
  // options: --patience 1s
  std::mutex mutex;
  std::condition_variable changed;
  const auto start = Clock::now();
  together([] { sleep_for(4s); });
  together([&] { sleep_for(4s), changed.notify_all(); },
           [&] {
             std::this_thread::sleep_until(start + 1s);
             std::unique_lock lock(mutex);
             assert(changed.wait_until(lock, start + 6s) == std::cv_status::no_timeout);  // expect: assertion
           });
}

HEDDLE_TEST("sleep_until is skipped, though the clock was read before the first thread") {
  const auto start = Clock::now();
  std::atomic<bool> isDone = false;
  together([&] { isDone = true; },
           [&] {
             for (int tick = 1; tick <= 2; ++tick)
               sleep_for(30ms), std::this_thread::sleep_until(start + tick * 20ms);
             assert(isDone);  // expect: assertion
           });
}

HEDDLE_TEST("a script is shortened while two threads could time out") {
  std::mutex mutex;
  std::condition_variable changed;
  std::binary_semaphore never(0);
  bool isReady = false;
  bool isLate = false;
  std::thread waiter([&] {
    std::unique_lock lock(mutex);
    isLate = !changed.wait_for(lock, 2s, [&] { return isReady; });
  });
  std::ignore = never.try_acquire_for(100ms);
  mutex.lock();
  isReady = true;
  mutex.unlock();
  changed.notify_all();
  waiter.join();
  assert(!isLate);  // expect: assertion
}

HEDDLE_TEST("counted polls of a descriptor outlast a long sleep") {
  // options: --patience 1s
  // verdict: bounded
  const pollfd signal{eventfd(0, 0), POLLIN, 0};
  together([&] { sleep_for(2s), eventfd_write(signal.fd, 1); },
           [&] {
             pollfd own = signal;
             for (static int polls = 0; poll(&own, 1, 100) == 0;) assert(++polls < 100);
           });
  close(signal.fd);
}

HEDDLE_TEST("a deadline follows a wait_for that did not wait") {
  // options: --patience 1s
  // says: is taken to wait for a duration
  std::mutex mutex;
  std::condition_variable changed;
  const auto start = Clock::now();
  together([] { sleep_for(4s); });
  std::unique_lock lock(mutex);
  changed.wait_for(lock, 1s, [] { return true; });
  changed.wait_until(lock, start + 6s);
}
