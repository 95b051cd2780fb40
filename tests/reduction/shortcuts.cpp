// Tests on which `--reduction auto` saves executions, and near misses on which it must not lose a bug.
#include <array>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <heddle/heddle.hpp>
#include <heddle/symmetry.hpp>
#include <memory>
#include <mutex>
#include <semaphore>
#include <thread>

namespace {

std::mutex mutex;
int counter = 0;
std::atomic<int> cell{0};
std::thread::id firstIn;

void increment() {
  const std::lock_guard lock(mutex);
  ++counter;
}

template <typename Body>
void runFour(Body body) {
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) thread = std::thread(body);
  for (std::thread& thread : threads) thread.join();
}

template <typename Check>
void storeFromFour(Check check) {
  std::array<std::thread, 4> threads;
  for (int i = 0; i < 4; ++i) threads[i] = std::thread([i] { cell = i + 1; });
  for (std::thread& thread : threads) thread.join();
  check();
}

}  // namespace

HEDDLE_TEST("twins") {
  runFour(increment);
  assert(counter == 4);
}

HEDDLE_TEST("declared twins") {
  std::array<int, 4> places{};
  {
    std::array<std::jthread, 4> threads;
    heddle::symmetricThreads([&] {
      for (int i = 0; i < 4; ++i) threads[i] = std::jthread([&places, i] { places[i] = ++cell; });
    });
  }
  assert(places[0] + places[1] + places[2] + places[3] == 10);
}

HEDDLE_TEST("unordered stores") {
  storeFromFour([] { assert(cell != 0); });
}

HEDDLE_TEST("twins that lose an update") {
  runFour([] {
    increment();
    cell = cell + 1;
  });
  assert(cell == 4);
}

HEDDLE_TEST("twins with identities") {
  const auto body = [] {
    const std::lock_guard lock(mutex);
    if (++counter == 1) firstIn = std::this_thread::get_id();
  };
  std::thread a(body), b(body);
  const std::thread::id id = a.get_id();
  a.join();
  b.join();
  assert(firstIn == id);
}

HEDDLE_TEST("release between joins") {
  static std::binary_semaphore permit(1);
  const auto body = [] { permit.acquire(); };
  std::thread a(body), b(body);
  a.join();
  permit.release();
  b.join();
}

HEDDLE_TEST("write between spawns") {
  const auto body = [] {
    const int seen = cell;
    const std::lock_guard lock(mutex);
    if (++counter == 2) assert(seen == 1);
  };
  std::thread a(body);
  cell = 1;
  std::thread b(body);
  a.join();
  b.join();
}

HEDDLE_TEST("first store may be last") {
  storeFromFour([] { assert(cell != 1); });
}

HEDDLE_TEST("loads after the stores agree") {
  storeFromFour([] { assert(cell.load() == cell.load()); });
}

HEDDLE_TEST("equal stores") {
  static std::atomic<int> parity;
  std::array<std::thread, 4> threads;
  for (int index = 0; index < 4; ++index) threads[index] = std::thread([index] { parity = 1 + index % 2; });
  for (std::thread& thread : threads) thread.join();
  assert(parity != 0);
}

HEDDLE_TEST("twins ordered by their blocks") {
  static std::array<std::unique_ptr<int>, 4> blocks;
  runFour([] {
    const std::lock_guard lock(mutex);
    blocks[counter++] = std::make_unique<int>();
  });
  assert(blocks[0] < blocks[1]);
}

HEDDLE_TEST("twins ordered by their locals") {
  static std::atomic<const int*> last;
  runFour([] {
    const int local = 0;
    assert(std::less<>()(last.exchange(&local), &local));
  });
}

HEDDLE_TEST("waiting for unordered stores") {
  std::thread waiter([] {
    while (cell == 0) continue;
  });
  storeFromFour([] {});
  waiter.join();
}

HEDDLE_TEST("plain read between joins") {
  const auto body = [] {
    if (cell.fetch_add(1, std::memory_order_relaxed) == 0) counter = 1;
  };
  std::thread a(body), b(body);
  a.join();
  assert(counter == 1);
  b.join();
}

HEDDLE_TEST("plain write between spawns") {
  const auto body = [] {
    if (cell.fetch_add(1, std::memory_order_relaxed) == 1) assert(counter == 1);
  };
  std::thread a(body);
  counter = 1;
  std::thread b(body);
  a.join();
  b.join();
}

HEDDLE_TEST("unordered stores, moved by realloc") {
  auto* block = static_cast<int*>(std::calloc(1, sizeof(int)));
  std::array<std::thread, 4> threads;
  for (int i = 0; i < 4; ++i) threads[i] = std::thread([=] { std::atomic_ref{* block} = i + 1; });
  for (std::thread& thread : threads) thread.join();
  block = static_cast<int*>(std::realloc(block, 2 * sizeof(int)));
  assert(*block != 2);
  std::free(block);
}

HEDDLE_TEST("twins that hash the address of a local") {
  static std::array<std::uintptr_t, 4> stripes;
  runFour([] {
    const volatile char anchor = 0;
    stripes[cell++] = reinterpret_cast<std::uintptr_t>(&anchor) >> 20;
  });
  assert(stripes[0] < stripes[1]);
}

HEDDLE_TEST("twins that hash the address of a block only in one part") {
  static std::array<std::uintptr_t, 2> stripes;
  runFour([] {
    const auto block = std::make_unique<volatile char>();
    if (const int place = cell++; place >= 2)
      stripes[place - 2] = reinterpret_cast<std::uintptr_t>(&*block) >> 20;
  });
  assert(stripes[0] < stripes[1]);
}

HEDDLE_TEST("twins that publish the address of a capture") {
  static std::array<std::uintptr_t, 2> places;
  const auto publish = [own = 0]() mutable { places[cell++] = reinterpret_cast<std::uintptr_t>(&own); };
  std::thread first(publish);
  std::thread second(publish);
  first.join();
  second.join();
  assert(places[0] < places[1]);
}

HEDDLE_TEST("twins that sleep") {
  static std::condition_variable allIn;
  runFour([] {
    const auto block = std::make_unique<volatile char>();
    std::unique_lock lock(mutex);
    if (++counter == 2) allIn.notify_one();
    if (counter == 1) allIn.wait(lock, [] { return counter >= 2; });
  });
}

HEDDLE_TEST("twins that load") {
  std::thread writer([] { cell.store(1, std::memory_order_relaxed); });
  runFour([] { assert(cell.load(std::memory_order_relaxed) <= 1); });
  writer.join();
}

// The twin that reads 1 does so because of one that has read 2, which is the later write.
HEDDLE_TEST("twins whose loads go against the order of the writes") {
  static std::atomic<int> sawOne, sawTwo;
  std::thread first([] { cell.store(2, std::memory_order_relaxed); });
  std::thread second([] {
    if (sawTwo.load(std::memory_order_relaxed) != 0) cell.store(1, std::memory_order_relaxed);
  });
  runFour([] {
    const int seen = cell.load(std::memory_order_relaxed);
    if (seen != 0) (seen == 1 ? sawOne : sawTwo).store(1, std::memory_order_relaxed);
  });
  first.join();
  second.join();
  assert(sawOne == 0 || cell == 1);
}
