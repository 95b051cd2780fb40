// Accesses that an optimiser would add, widen or drop. Each test's name begins with its right verdict.
#include <atomic>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <heddle/heddle.hpp>
#include <mutex>
#include <vector>

#include "together.hpp"

int limit;
bool limited;
std::mutex mutex;
std::vector<int> values{1, 2, 3};

int countBelow(bool useLimit) {
  int count = 0;
  for (const int value : values) {
    if (!useLimit || value < limit) ++count;
  }
  return count;
}

HEDDLE_TEST("verified: hoisted load") {
  together(
      [] {
        limit = 2;
        const std::lock_guard lock(mutex);
        limited = true;
      },
      [] {
        std::unique_lock lock(mutex);
        const bool useLimit = limited;
        lock.unlock();
        assert(countBelow(useLimit) >= 1);
      });
}

int negatives;
std::vector<long> left{1, 2, 3};
std::vector<long> right{1, -2, 3};

void scan(const std::vector<long>& chunk) {
  for (const long value : chunk) {
    if (value < 0) ++negatives;
  }
}

HEDDLE_TEST("verified: promoted counter") {
  together([] { scan(left); }, [] { scan(right); });
  assert(negatives == 1);
}

struct Job {
  std::uint8_t kind;
  std::uint8_t state;
  std::uint16_t priority;
  unsigned urgent : 1;
  std::uint8_t retries;
} job{1, 0, 3, 1, 0};

HEDDLE_TEST("verified: merged comparison of members") {
  together([] { job.state = 1; }, [] { assert(job.kind == 1 && job.priority == 3); });
}

HEDDLE_TEST("verified: bit-field beside a member") {
  together([] { job.retries = 1; }, [] { assert(job.urgent == 1); });
}

struct Pair {
  long first;
  long second;
} pair;

HEDDLE_TEST("verified: choice between neighbours") {
  together([] { pair.second = 1; }, [] { assert((limited ? pair.second : pair.first) == 0); });
}

HEDDLE_TEST("data-race: unused read") {
  together([] { limit = 1; }, [] { [[maybe_unused]] const int copy = limit; });
}

static int neverRead;

HEDDLE_TEST("data-race: variable that is only written") {
  together([] { neverRead = 1; }, [] { neverRead = 2; });
}

HEDDLE_TEST("data-race: store of the value just read") {
  together(
      [] {
        const int copy = limit;
        limit = copy;
      },
      [] { assert(limit == 0); });
}

char name[8] = "a";

HEDDLE_TEST("data-race: unused strlen") {
  together([] { name[0] = 'b'; }, [] { [[maybe_unused]] const auto length = std::strlen(name); });
}

struct Large {
  long words[5];
} large;

[[gnu::noinline]] void take(Large copy) { assert(copy.words[0] == 0); }

HEDDLE_TEST("data-race: large argument") {
  together([] { large.words[4] = 1; }, [] { take(large); });
}

long double precise;

HEDDLE_TEST("data-race: long double") {
  together([] { precise = 1; }, [] { assert(precise >= 0); });
}

HEDDLE_TEST("use-after-free: unused read of a private block") {
  const int* block = new int(1);
  delete block;
  [[maybe_unused]] const int copy = *block;
}

HEDDLE_TEST("leak: unused block") {
  together([] { static_cast<void>(new int(1)); }, [] {});
}

std::atomic<int> stage;

// As a store, the exchange would end the release sequence.
HEDDLE_TEST("verified: unused result of an exchange") {
  together(
      [] {
        limit = 1;
        stage.store(1, std::memory_order_release);
        stage.exchange(2, std::memory_order_relaxed);
      },
      [] { assert(stage.load(std::memory_order_acquire) != 2 || limit == 1); });
}

[[gnu::noinline]] bool exchange(int* word, bool weak) {
  int expected = 0;
  return __atomic_compare_exchange_n(word, &expected, 1, weak, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

HEDDLE_TEST("assertion: weak by a parameter") {
  together([] { assert(exchange(&limit, true)); }, [] {});
}

HEDDLE_TEST("verified: strong by a parameter") {
  together([] { assert(exchange(&limit, false)); }, [] {});
}

struct alignas(16) Tagged {
  void* pointer;
  std::uintptr_t tag;
};
std::atomic<Tagged> head;

HEDDLE_TEST("verified: 16-byte atomic") {
  const auto bump = [] {
    Tagged old = head.load();
    while (!head.compare_exchange_weak(old, {old.pointer, old.tag + 1})) continue;
  };
  together(bump, bump);
  assert(head.load().tag == 2);
}

#ifdef __clang__
HEDDLE_TEST("verified: atomic extremes and sums") {
  static signed char lowest;
  static unsigned highest;
  static double sum;
  const auto offer = [](int value) {
    __atomic_fetch_min(&lowest, static_cast<signed char>(value), __ATOMIC_RELAXED);
    __atomic_fetch_max(&highest, static_cast<unsigned>(value), __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum, value / 2.0, __ATOMIC_RELAXED);
  };
  together([&] { offer(-3); }, [&] { offer(2); });
  assert(lowest == -3 && highest == -3U && sum == -0.5);
}
#endif
