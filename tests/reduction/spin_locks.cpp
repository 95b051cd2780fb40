// Four threads under each of the usual spin locks.
#include <array>
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

namespace {

template <typename Lock, typename Unlock>
void contend(Lock lock, Unlock unlock) {
  int counter = 0;
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      lock();
      ++counter;
      unlock();
    });
  }
  for (std::thread& thread : threads) thread.join();
  assert(counter == 4);
}

std::atomic<bool> held;
void release() { held.store(false, std::memory_order_release); }

}  // namespace

HEDDLE_TEST("test and set") {
  std::atomic_flag flag;
  contend(
      [&] {
        while (flag.test_and_set(std::memory_order_acquire)) continue;
      },
      [&] { flag.clear(std::memory_order_release); });
}

HEDDLE_TEST("exchange and yield") {
  contend(
      [] {
        while (held.exchange(true)) std::this_thread::yield();
      },
      release);
}

HEDDLE_TEST("compare-exchange") {
  contend(
      [] {
        for (bool seen = false; !held.compare_exchange_weak(seen, true);) seen = false;
      },
      release);
}

HEDDLE_TEST("test and test and set") {
  contend(
      [] {
        while (held.load(std::memory_order_relaxed) || held.exchange(true)) std::this_thread::yield();
      },
      release);
}
