// Small tests, which PADDING makes large without changing their results. Each name starts with that result.
//
//     threads  many threads have come and gone before
//     memory   each step begins by sweeping over much memory
#include <unistd.h>

#include <array>
#include <atomic>
#include <cassert>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <heddle/heddle.hpp>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kSweptBytes = std::size_t{3} << 19;
constexpr std::size_t kMiddle = 10'001;

bool pads(std::string_view how) {
  const char* padding = std::getenv("PADDING");
  return padding != nullptr && padding == how;
}

int crowd() { return pads("threads") ? 100 : 2; }

void sweep() {
  if (!pads("memory")) return;
  void* volatile block = std::malloc(kSweptBytes);
  std::memset(block, 1, kSweptBytes);
  std::free(block);
}

template <typename First, typename Second>
void together(First first, Second second) {
  for (int count = pads("threads") ? 140 : 0; count > 0; --count) std::thread([] {}).join();
  const std::jthread one([&] { sweep(), first(); });
  const std::jthread other([&] { sweep(), second(); });
}

/// One thread fills a buffer and raises a flag. Another, if it sees the flag, uses the buffer.
template <typename Use>
void handOver(std::memory_order order, Use use) {
  auto* buffer = static_cast<char*>(std::malloc(2 * kMiddle));
  std::atomic<bool> filled{false};
  together([&] { std::memset(buffer, 7, 2 * kMiddle), filled.store(true, order); },
           [&] {
             if (filled.load(std::memory_order_acquire)) sweep(), use(buffer);
           });
  std::free(buffer);
}

void readMiddle(const char* buffer) { assert(buffer[kMiddle] == 7); }

}  // namespace

HEDDLE_TEST("verified: a buffer is released") { handOver(std::memory_order_release, readMiddle); }
HEDDLE_TEST("data-race: a buffer is not released") { handOver(std::memory_order_relaxed, readMiddle); }

HEDDLE_TEST("data-race: an atomic reads what was not released") {
  handOver(std::memory_order_relaxed,
           [](char* buffer) { __atomic_load_n(buffer + kMiddle, __ATOMIC_RELAXED); });
}

HEDDLE_TEST("use-after-free: a buffer that was not released is freed") {
  handOver(std::memory_order_relaxed, [](char*& buffer) { std::free(buffer), buffer = nullptr; });
}

HEDDLE_TEST("use-after-free: a step reads a block again that it has freed") {
  together(
      [] {
        int* volatile block = new int(1);
        assert(*block == 1);
        delete block;
        assert(*block != 2);
      },
      [] {});
}

HEDDLE_TEST("data-race: a step writes a byte that it has read, beside one that it has written") {
  alignas(8) static volatile char bytes[2];
  together([] { assert(bytes[1] < 2), bytes[0] = 1, bytes[1] = 1; }, [] { assert(bytes[1] < 2); });
}

HEDDLE_TEST("verified: halves that meet inside a word") {
  std::vector<char> buffer(2 * kMiddle);
  together([&] { std::memset(buffer.data(), 1, kMiddle); },
           [&] { std::memset(&buffer[kMiddle], 2, kMiddle); });
}

HEDDLE_TEST("data-race: halves that overlap by a byte") {
  std::vector<char> buffer(2 * kMiddle);
  together([&] { std::memset(buffer.data(), 1, kMiddle + 1); },
           [&] { std::memset(&buffer[kMiddle], 2, kMiddle); });
}

HEDDLE_TEST("data-race: a write lies under many later ones") {
  std::vector<char> buffer(2 * kMiddle);
  together(
      [&] {
        for (std::size_t step = 0; step < 12; ++step) {
          buffer[kMiddle + step] = 1;
          std::atomic_thread_fence(std::memory_order_seq_cst);
          sweep();
        }
      },
      [&] { assert(buffer[kMiddle] < 2); });
}

HEDDLE_TEST("data-race: one reader of several is not waited for") {
  static int shared = 0;
  std::jthread stray;
  together([&] { stray = std::jthread([] { assert(shared == 0); }); }, [] {});
  std::thread([] { assert(shared == 0); }).join();
  shared = 1;
}

HEDDLE_TEST("data-race: a write lies under the reads of a crowd") {
  alignas(8) static std::array<int, 2> word{};
  const std::jthread stray([] { word[0] = 1; });
  std::vector<std::jthread> readers;
  for (int count = crowd(); count > 0; --count) readers.emplace_back([] { assert(word[1] == 0); });
  readers.emplace_back([] { assert(word[0] < 2); });
}

HEDDLE_TEST("data-race: a read outlasts the tidying of its word") {
  alignas(8) static std::array<int, 2> word{};
  const std::jthread stray([] { assert(word[0] < 2); });
  for (int count = crowd(); count > 0; --count) std::thread([] { assert(word[0] + word[1] == 0); }).join();
  assert(word[0] == 0);
  word[1] = 1;
  word[0] = 1;
}

HEDDLE_TEST("data-race: an atomic access outlasts the tidying of its word") {
  alignas(8) static std::array<int, 2> word{};
  const std::jthread stray([] { __atomic_store_n(&word[0], 1, __ATOMIC_RELAXED); });
  std::thread([] {
    for (int count = crowd(); count > 0; --count) __atomic_store_n(&word[1], count, __ATOMIC_RELAXED);
  }).join();
  word[1] = 0;
  word[0] = 0;
}

HEDDLE_TEST("verified: time passes with each thread of a crowd") {
  const auto start = std::chrono::steady_clock::now();
  for (int count = crowd(); count > 0; --count) std::thread([] { usleep(1000); }).join();
  for (int count = crowd(); count > 0; --count) std::thread([] {}).join();
  assert(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(crowd()));
}

HEDDLE_TEST("verified: each thread keeps its own state under a lock") {
  static thread_local int own = 5;
  std::mutex mutex;
  int total = 0;
  const auto add = [&](int amount) {
    try {
      own += amount;
      throw std::runtime_error("unwinds");
    } catch (const std::runtime_error&) {
      const std::lock_guard lock(mutex);
      total += own;
    }
  };
  together([&] { add(1), add(1); }, [&] { add(2); });
  assert(total == 6 + 7 + 7);
}

HEDDLE_TEST("verified: seq_cst forbids store buffering") {
  std::array<std::atomic<int>, 2> flags{};
  std::array<int, 2> seen{};
  together([&] { flags[0] = 1, seen[0] = flags[1]; }, [&] { flags[1] = 1, seen[1] = flags[0]; });
  assert(seen[0] + seen[1] != 0);
}

HEDDLE_TEST("assertion: a lost update") {
  std::atomic<int> counter{0};
  together([&] { counter = counter + 1; }, [&] { counter = counter + 2; });
  assert(counter == 3);
}

HEDDLE_TEST("verified: a block survives being freed in another execution") {
  std::atomic<int> turn{0};
  together(
      [&] {
        const std::vector<char> block(pads("memory") ? 4 * kSweptBytes : 2 * kMiddle, 7);
        for (int step = 0; step < 2; ++step) ++turn, readMiddle(block.data());
      },
      [&] { turn += 2; });
}
