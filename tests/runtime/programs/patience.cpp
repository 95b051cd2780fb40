// How sleeps and waits add up, above all under --patience.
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
