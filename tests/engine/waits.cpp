// Bugs that need a switch only where a thread waits anyway. Each test's name begins with its answer.
#include <atomic>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <heddle/heddle.hpp>
#include <mutex>
#include <semaphore>
#include <thread>

using namespace std::chrono_literals;

namespace {

template <typename Wait>
void expectNobodyToRunDuring(Wait wait) {
  std::atomic<bool> ran = false;
  const std::jthread other([&] { ran = true; });
  wait();
  assert(!ran);
}

}  // namespace

HEDDLE_TEST("assertion: during a sleep") {
  expectNobodyToRunDuring([] { std::this_thread::sleep_for(1ms); });
}

HEDDLE_TEST("assertion: during a wait that times out") {
  expectNobodyToRunDuring([] {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable().wait_for(lock, 1ms);
  });
}

HEDDLE_TEST("assertion: during an attempt that times out") {
  expectNobodyToRunDuring([] { static_cast<void>(std::binary_semaphore(0).try_acquire_for(1ms)); });
}

HEDDLE_TEST("verified: a lock that is free makes nobody wait") {
  expectNobodyToRunDuring([] {
    std::mutex mutex;
    const std::lock_guard lock(mutex);
  });
}
