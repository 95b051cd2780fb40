// Counters whose additions need no order, and near misses in which a thread can tell it.
#include <array>
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <memory>
#include <mutex>
#include <thread>

namespace {

std::atomic<int> counter{0}, flag{0};

void add(int amount) { counter.fetch_add(amount, std::memory_order_relaxed); }

template <typename Body>
void runThree(Body body) {
  std::array<std::thread, 3> threads;
  for (int index = 0; index < 3; ++index) threads[index] = std::thread(body, index);
  for (std::thread& thread : threads) thread.join();
}

// Only the first thread's `rarely` runs, and not in the first execution.
template <typename Rarely>
void addAnd(Rarely rarely) {
  runThree([=](int index) {
    add(index + 1);
    if (index == 2) flag.store(1, std::memory_order_relaxed);
    if (index == 0 && flag.load(std::memory_order_relaxed) == 1) rarely();
  });
}

}  // namespace

HEDDLE_TEST("verified: two additions each") {
  runThree([](int index) { add(index), add(1); });
  assert(counter == 6);
}

HEDDLE_TEST("verified: identical threads that lock and count") {
  static std::mutex mutex;
  const auto work = [] {
    mutex.lock();
    mutex.unlock();
    add(1);
  };
  std::array<std::thread, 3> threads;
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  assert(counter == 3);
}

HEDDLE_TEST("verified: an addition that only sometimes releases what a load acquires") {
  static int data = 0;
  runThree([](int index) {
    if (index == 1) data = 1;
    counter.fetch_add(1 << index, std::memory_order_release);
    if (index == 2) flag.store(1, std::memory_order_relaxed);
    if (index == 0 && flag.load(std::memory_order_relaxed) == 1 && (counter & 2) != 0) assert(data == 1);
  });
}

HEDDLE_TEST("assertion: a wrong total") {
  addAnd([] { add(1); });
  assert(counter == 6);
}

HEDDLE_TEST("assertion: a rare load") {
  addAnd([] { assert(counter.load(std::memory_order_relaxed) != 3); });
}

HEDDLE_TEST("assertion: a rare use of a result") {
  addAnd([] { assert(counter.fetch_add(0, std::memory_order_relaxed) != 4); });
}

HEDDLE_TEST("assertion: a rare store") {
  addAnd([] { counter.store(6, std::memory_order_relaxed); });
  assert(counter != 8);
}

HEDDLE_TEST("data-race: a rare plain read") {
  addAnd([] { assert(*reinterpret_cast<volatile int*>(&counter) != 0); });
}

HEDDLE_TEST("verified: a rare wait for the total") {
  addAnd([] {
    while (counter != 6) std::this_thread::yield();
  });
}

HEDDLE_TEST("assertion: a loop that counts its attempts in a local") {
  std::mutex mutex;
  std::atomic<int> attempts{0};
  std::thread other([&] {
    attempts.fetch_add(1);
    const std::lock_guard lock(mutex);
  });
  for (attempts.fetch_add(1); !mutex.try_lock();) attempts.fetch_add(1);
  mutex.unlock();
  other.join();
  assert(attempts <= 3);
}

HEDDLE_TEST("assertion: a loop whose additions partly cancel") {
  static std::mutex mutex;
  std::thread other([] {
    add(1);
    const std::lock_guard lock(mutex);
  });
  do {
    add(1), add(-1);
    add(flag.load(std::memory_order_relaxed) + 1);
  } while (!mutex.try_lock());
  mutex.unlock();
  other.join();
  assert(counter <= 3);
}

HEDDLE_TEST("assertion: a rare load of a counter that has the place of a larger one") {
  alignas(8) static std::array<char, 8> place;
  (new (&place) std::atomic<long>(0))->store(0);
  auto* small = new (&place) std::atomic<int>(0);
  runThree([=](int index) {
    if (index == 2) return flag.store(1, std::memory_order_relaxed);
    if (flag.load(std::memory_order_relaxed) == 1 && index == 0)
      assert(small->load(std::memory_order_relaxed) == 0);
    small->fetch_add(1, std::memory_order_relaxed);
  });
}
