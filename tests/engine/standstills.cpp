// Threads that all go round loops, with and without a way out. Each test's name begins with its answer.
//
// Those that get stuck have another execution that ends, so a search that misses them says `verified`.
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <heddle/heddle.hpp>
#include <mutex>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

HEDDLE_TEST("livelock: a poller shares a lock that a writer waits for") {
  if (heddle::choose(2) == 1) return;
  std::shared_mutex mutex;
  std::atomic<bool> written = false;
  const std::shared_lock held(mutex);
  const std::jthread writer([&] {
    const std::unique_lock lock(mutex);
    written = true;
  });
  const std::jthread poller([&] {
    while (!written) const std::shared_lock lock(mutex);
  });
}

HEDDLE_TEST("livelock: two threads time out for ever on one mutex") {
  if (heddle::choose(2) == 1) return;
  std::mutex mutex;
  std::condition_variable changed;
  bool ready = false;
  const auto wait = [&] {
    std::unique_lock lock(mutex);
    while (!ready) changed.wait_for(lock, 1ms);
  };
  const std::jthread first(wait), second(wait);
}

HEDDLE_TEST("livelock: no choice ends the loop") {
  if (heddle::choose(2) == 1) return;
  const std::atomic<bool> ready = false;
  while (!ready) {
    if (heddle::choose(2) == 1) std::this_thread::yield();
  }
}

HEDDLE_TEST("livelock: no value that a loop passes through is the one awaited") {
  if (heddle::choose(2) == 1) return;
  std::atomic<int> idle = 0, stop = 0;
  const std::jthread worker([&] {
    while (stop == 0) ++idle, --idle;
  });
  while (idle != 2) {
  }
  stop = 1;
}

HEDDLE_TEST("livelock: two pollers take turns at a spin lock") {
  if (heddle::choose(2) == 1) return;
  std::atomic<bool> locked = false;
  bool ready = false;
  const auto poll = [&] {
    for (bool seen = false; !seen; locked = false) {
      while (locked.exchange(true)) std::this_thread::yield();
      seen = ready;
    }
  };
  const std::jthread first(poll), second(poll);
}

HEDDLE_TEST("livelock: a poller that has been round its loop waits for one that times out") {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<int> busy = 0, done = 0;
  const std::jthread worker([&] {
    while (done == 0) busy = 1, busy = 0;
  });
  const std::jthread poller([&] {
    while (done == 0) const std::lock_guard lock(mutex);
  });
  const std::jthread waiter([&] {
    const int first = busy;
    std::unique_lock lock(mutex);
    while (busy != first + 2) changed.wait_for(lock, 1ms);
  });
}

HEDDLE_TEST("verified: a choice ends the loop") {
  while (heddle::choose(2) == 0) {
  }
}

HEDDLE_TEST("verified: a thread waits to see another in the middle of its loop") {
  std::atomic<int> idle = 0, stop = 0;
  const std::jthread worker([&] {
    while (stop == 0) {
      ++idle;
      std::this_thread::sleep_for(1ms);
      --idle;
    }
  });
  while (idle == 0) {
  }
  stop = 1;
}

HEDDLE_TEST("verified: a loop notifies one that times out") {
  std::mutex mutex;
  std::condition_variable beat;
  std::atomic<bool> heard = false;
  const std::jthread heart([&] {
    while (!heard) beat.notify_one();
  });
  std::unique_lock lock(mutex);
  while (beat.wait_for(lock, 1ms) == std::cv_status::timeout) {
  }
  heard = true;
}

HEDDLE_TEST("verified: a thread gets the mutex while another times out") {
  std::mutex mutex;
  std::condition_variable changed;
  bool ready = false;
  const std::jthread setter([&] {
    const std::lock_guard lock(mutex);
    ready = true;
  });
  std::unique_lock lock(mutex);
  while (!ready) changed.wait_for(lock, 1ms);
}

HEDDLE_TEST("verified: twenty waits that nobody ends") {
  std::mutex mutex;
  std::condition_variable never;
  std::unique_lock lock(mutex);
  for (int round = 0; round < 20; ++round) never.wait_for(lock, 1ms);
}

HEDDLE_TEST("livelock: a loop with a long iteration") {
  std::array<std::atomic<int>, 4> slots{};
  const std::atomic<bool> stop = heddle::choose(2) == 0;
  std::mutex mutex;
  const std::jthread poller([&] {
    while (!stop) {
      const std::lock_guard lock(mutex);
      int sum = 0;
      for (int index = 0; index < 600; ++index) sum += slots[index % 4];
      if (sum != 0) return;
    }
  });
}

HEDDLE_TEST("livelock: the only way out is a false assumption") {
  const std::atomic<bool> flag = heddle::choose(2) == 0;
  while (!flag) heddle::assume(heddle::choose(2) == 0);
}

HEDDLE_TEST("verified: an assumption in a loop that another thread ends") {
  std::atomic<bool> flag = false;
  const std::jthread setter([&] { flag = true; });
  while (!flag) heddle::assume(heddle::choose(2) == 0);
}
