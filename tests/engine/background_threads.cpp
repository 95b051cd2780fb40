// Threads that loop until they are told to stop, and never come back to the same state. Each test's name
// begins with its answer.
#include <atomic>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <heddle/heddle.hpp>
#include <mutex>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;

namespace {

template <typename Count>
struct Ticker {
  std::atomic<bool> stop = false;
  Count ticks = 0;
  std::thread thread{[this] {
    while (!stop) {
      ++ticks;
      std::this_thread::sleep_for(10ms);
    }
  }};

  ~Ticker() {
    stop = true;
    thread.join();
  }
};

struct Heartbeat {
  std::mutex mutex;
  std::condition_variable changed;
  bool quit = false;
  std::atomic<long> beats = 0;
  std::thread thread{[this] {
    std::unique_lock lock(mutex);
    while (!changed.wait_for(lock, 1s, [this] { return quit; })) ++beats;
  }};

  ~Heartbeat() {
    mutex.lock();
    quit = true;
    mutex.unlock();
    changed.notify_one();
    thread.join();
  }
};

void lockInTurn(bool opposite) {
  std::mutex a;
  std::mutex b;
  const auto both = [](std::mutex& first, std::mutex& second) { const std::lock_guard x(first), y(second); };
  const std::jthread other([&] { both(a, b); });
  opposite ? both(b, a) : both(a, b);
}

}  // namespace

HEDDLE_TEST("bounded: a ticker with a plain counter") {
  Ticker<long> ticker;
  lockInTurn(false);
}

HEDDLE_TEST("bounded: a ticker with an atomic counter") {
  Ticker<std::atomic<long>> ticker;
  assert(ticker.ticks >= 0);
}

HEDDLE_TEST("bounded: a heartbeat") {
  Heartbeat heartbeat;
  lockInTurn(false);
}

HEDDLE_TEST("bounded: a thread waits for some ticks") {
  Ticker<std::atomic<long>> ticker;
  while (ticker.ticks < 5) std::this_thread::yield();
}

HEDDLE_TEST("deadlock: opposite orders beside a ticker") {
  Ticker<long> ticker;
  lockInTurn(true);
}

HEDDLE_TEST("deadlock: opposite orders beside a heartbeat") {
  Heartbeat heartbeat;
  lockInTurn(true);
}

HEDDLE_TEST("deadlock: a join under a lock, beside a ticker") {
  Ticker<std::atomic<long>> ticker;
  std::mutex mutex;
  std::thread other([&] { const std::lock_guard lock(mutex); });
  const std::lock_guard lock(mutex);
  other.join();
}

HEDDLE_TEST("deadlock: readers want each other's locks, beside a ticker") {
  Ticker<long> ticker;
  std::shared_mutex a;
  std::shared_mutex b;
  const auto both = [](std::shared_mutex& read, std::shared_mutex& written) {
    const std::shared_lock first(read);
    const std::lock_guard second(written);
  };
  const std::jthread other([&] { both(a, b); });
  both(b, a);
}

HEDDLE_TEST("deadlock: an initialisation wants a lock, beside a ticker") {
  Ticker<long> ticker;
  std::mutex mutex;
  std::once_flag once;
  const std::jthread other([&] { std::call_once(once, [&] { const std::lock_guard lock(mutex); }); });
  const std::lock_guard lock(mutex);
  std::call_once(once, [] {});
}

HEDDLE_TEST("deadlock: opposite orders beside a thread that keeps starting others") {
  std::atomic<bool> stop = false;
  const std::jthread starter([&] {
    while (!stop) std::thread([] {}).join();
  });
  std::thread(lockInTurn, true).join();
  stop = true;
}

HEDDLE_TEST("bounded: a detached counter that heeds nothing") {
  static std::atomic<long> ticks;
  std::thread([] {
    for (;;) ++ticks;
  }).detach();
  lockInTurn(false);
}

HEDDLE_TEST("assertion: it takes six ticks") {
  Ticker<std::atomic<long>> ticker;
  assert(ticker.ticks != 6);
}

HEDDLE_TEST("verified: a long loop that ends by itself") {
  std::atomic<bool> stop = false;
  std::atomic<int> rounds = 0;
  const std::jthread worker([&] {
    while (!stop && ++rounds < 300) std::this_thread::yield();
  });
  stop = true;
}
