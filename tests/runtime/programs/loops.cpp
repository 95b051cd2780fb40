// Atomics of every size, and loops that wait or retry.
#include <cstdlib>
#include <memory>
#include <mutex>
#include <sstream>

#include "together.hpp"

HEDDLE_TEST("atomic_ref") {
  int count = 0;
  twice([&] { ++std::atomic_ref(count); });
  assert(count == 2);
}

HEDDLE_TEST("atomic_ref beside a plain read") {
  int count = 0;
  together([&] { ++std::atomic_ref(count); },  // expect: data-race
           [&] { assert(count < 2); });        // expect: data-race
}

HEDDLE_TEST("atomic shared_ptr") {
  std::atomic<std::shared_ptr<int>> current = std::make_shared<int>(1);
  together([&] { current = std::make_shared<int>(2); },
           [&] {
             const auto seen = current.exchange(nullptr);
             HEDDLE_SOMETIMES(*seen == 1);
             HEDDLE_SOMETIMES(*seen == 2);
           });
}

HEDDLE_TEST("atomic shared_ptr, loaded while it is replaced") {
  std::atomic<std::shared_ptr<int>> current = std::make_shared<int>(1);
  together([&] { current = std::make_shared<int>(2); }, [&] { assert(*current.load() > 0); });
}

HEDDLE_TEST("atomic shared_ptr, whose relaxed load releases nothing") {
  std::atomic<std::shared_ptr<int>> current;
  std::atomic<bool> loaded = false;
  int data = 0;
  together([&] { data = 1, current.load(kRelaxed), loaded.store(true, kRelaxed); },  // expect: data-race
           [&] {
             if (loaded.load(kRelaxed)) assert(!current.load() && data == 1);  // expect: data-race
           });
}

HEDDLE_TEST("shared_ptr, assigned while it is copied") {
  auto current = std::make_shared<int>(1);
  together([&] { current = std::make_shared<int>(2); },                 // expect: data-race
           [&] { assert(std::shared_ptr(current).use_count() > 0); });  // expect: data-race
}

HEDDLE_TEST("weak_ptr, locked while the last owner goes") {
  auto owner = std::make_shared<int>(1);
  const std::weak_ptr weak = owner;
  together([&] { owner.reset(); },
           [&] {
             if (const auto locked = weak.lock()) assert(*locked == 1);
           });
}

template <std::size_t kWords>
using Wide = std::array<long, kWords>;

template <std::size_t kWords>
void incrementBothEnds() {
  std::atomic<Wide<kWords>> wide{};
  twice([&] {
    Wide<kWords> seen = wide.load();
    Wide<kWords> next{};
    do {
      assert(seen.front() == seen.back());
      next.fill(seen.front() + 1);
    } while (!wide.compare_exchange_weak(seen, next));
  });
  assert(wide.load().back() == 2);
}

HEDDLE_TEST("atomics of 16 and 40 bytes") {
  incrementBothEnds<2>();
  incrementBothEnds<5>();
}

HEDDLE_TEST("wide atomic, update lost") {
  std::atomic<Wide<3>> wide{};
  twice([&] { wide = {wide.load()[0] + 1}; });
  assert(wide.load()[0] == 2);  // expect: assertion
}

HEDDLE_TEST("atomic double") {
  std::atomic<double> sum = 0;
  twice([&] { sum += 0.5; });
  assert(sum == 1);
}

HEDDLE_TEST("mixed sizes") {
  // says: different sizes
  std::array<unsigned, 2> halves alignas(8){};
  together([&] { __atomic_store_n(halves.data(), 1, __ATOMIC_SEQ_CST); },
           [&] {
             __atomic_load_n(reinterpret_cast<long*>(&halves), __ATOMIC_SEQ_CST);  // expect: error
           });
}

HEDDLE_TEST("mixed sizes, one after the other") {
  std::array<unsigned, 2> halves alignas(8){};
  together([&] { __atomic_store_n(halves.data(), 1, __ATOMIC_SEQ_CST); });
  twice([&] { __atomic_fetch_add(reinterpret_cast<long*>(&halves), 1, __ATOMIC_SEQ_CST); });
  assert(__atomic_load_n(halves.data(), __ATOMIC_SEQ_CST) == 3);
}

HEDDLE_TEST("an atomic made again in the same place") {
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> flag = 0;
    together([&] { assert(flag.load(kRelaxed) != 2); });
    together([&] { flag.store(2, kRelaxed); });
  }
}

HEDDLE_TEST("await") {
  std::atomic<bool> ready = false;
  int data = 0;
  together([&] { data = 1, ready.store(true, std::memory_order_release); },
           [&] {
             while (!ready.load(std::memory_order_acquire)) __builtin_ia32_pause();
             assert(data == 1);
           });
}

HEDDLE_TEST("await, relaxed") {
  std::atomic<bool> ready = false;
  int data = 0;
  together([&] { data = 1, ready.store(true, kRelaxed); },  // expect: data-race
           [&] {
             while (!ready.load(kRelaxed)) std::this_thread::yield();
             assert(data == 1);  // expect: data-race
           });
}

HEDDLE_TEST("await, a pulse is missed") {
  std::atomic<bool> pulse = false;
  together([&] { pulse = true, pulse = false; },
           [&] {
             while (!pulse) continue;  // expect: livelock
           });
}

std::atomic<bool> neverSet = false;

HEDDLE_TEST("await, with one thread") {
  while (!neverSet) continue;  // expect: livelock
}

HEDDLE_TEST("await on a plain flag") {
  bool ready = false;
  together([&] { ready = true; },  // expect: data-race
           [&] {
             while (!ready) std::this_thread::yield();  // expect: data-race
           });
}

HEDDLE_TEST("test-and-set") {
  std::atomic_flag held;
  int count = 0;
  const auto work = [&] {
    while (held.test_and_set(std::memory_order_acquire)) {
      while (held.test(kRelaxed)) continue;
    }
    ++count;
    held.clear(std::memory_order_release);
  };
  together(work, work, work);
  assert(count == 3);
}

HEDDLE_TEST("test-and-set, never released") {
  std::atomic<bool> held = false;
  twice([&] {
    while (held.exchange(true)) continue;  // expect: livelock
  });
}

HEDDLE_TEST("compare-exchange retries") {
  std::atomic<int> count = 0;
  const auto work = [&] {
    int seen = count.load(kRelaxed);
    while (!count.compare_exchange_weak(seen, seen + 1)) continue;
  };
  together(work, work, work);
  assert(count == 3);
}

HEDDLE_TEST("compare-exchange lock, guess not reset") {
  std::atomic<int> held = 0;
  int count = 0;
  twice([&] {
    int guess = 0;
    while (!held.compare_exchange_strong(guess, 1)) continue;
    ++count;  // expect: data-race
    held = 0;
  });
}

HEDDLE_TEST("weak compare-exchange, not retried") {
  std::atomic<int> value = 0;
  int guess = 0;
  assert(value.compare_exchange_weak(guess, 1));  // expect: assertion
}

HEDDLE_TEST("back-off up to a limit") {
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             for (int delay = 1; !ready; delay = std::min(2 * delay, 8))
               std::this_thread::sleep_for(delay * 1us);
           });
}

HEDDLE_TEST("sleep and poll under a lock") {
  std::mutex mutex;
  bool ready = false;
  const auto isReady = [&] {
    const std::lock_guard lock(mutex);
    return ready;
  };
  together(
      [&] {
        while (!isReady()) std::this_thread::sleep_for(1ms);
      },
      [&] {
        const std::lock_guard lock(mutex);
        ready = true;
      });
}

HEDDLE_TEST("counter that ends the loop") {
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             int tries = 0;
             while (!ready && tries < 100) ++tries;
             assert(tries < 100);  // expect: assertion
           });
}

HEDDLE_TEST("counter that is looked at afterwards") {
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             int tries = 0;
             while (!ready) ++tries;
             assert(tries != 1);  // expect: assertion
           });
}

HEDDLE_TEST("counter with no end") {
  // verdict: bounded
  // says: The loop at loops.cpp:
  std::atomic<bool> ready = false;
  long tries = 0;
  together([&] { ready = true; },
           [&] {
             while (!ready) ++tries;
           });
  assert(tries >= 0);
}

HEDDLE_TEST("atomic counter with no end") {
  // verdict: incomplete
  // options: --max-steps 300
  std::atomic<bool> ready = false;
  std::atomic<long> tries = 0;
  together([&] { ready = true; },
           [&] {
             while (!ready) ++tries;
           });
}

HEDDLE_TEST("atomic counter with no end, and one thread") {
  // verdict: incomplete
  // options: --max-steps 300 --time-limit 5
  // says: --max-steps 300
  std::atomic<long> count = 0;
  while (++count != 0) continue;
}

HEDDLE_TEST("poll until a deadline") {
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             const auto deadline = std::chrono::steady_clock::now() + 50ms;
             while (!ready && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(10ms);
             assert(ready);  // expect: assertion
           });
}

HEDDLE_TEST("a loop that is seen to back off") {
  std::atomic<int> wanting = 0;
  std::atomic<bool> go = false;
  together(
      [&] {
        while (!go) ++wanting, --wanting;
      },
      [&] {
        const std::array seen{wanting.load(), wanting.load(), wanting.load()};
        go = true;
        assert(seen != (std::array{1, 0, 1}));  // expect: assertion
      });
}

HEDDLE_TEST("a loop that is seen to back off, and then ends") {
  std::atomic<int> wanting = 0;
  std::atomic<bool> go = false;
  int seen = 0;
  together(
      [&] {
        while (!go) ++wanting, --wanting;
      },
      [&] { seen = wanting, go = true; });
  assert(seen == 0);  // expect: assertion
}

HEDDLE_TEST("a loop that counts in thread-local storage") {
  static thread_local int tries = 0;
  std::atomic<bool> ready = false;
  together([&] { ready = true; },
           [&] {
             while (!ready && ++tries < 5) continue;
             assert(tries != 4);  // expect: assertion
           });
}

template <typename Body>
void whileWaiting(Body body) {
  std::atomic<bool> ready = false;
  together(
      [&] {
        while (!ready) body();
      },
      [&] { ready = true; });
}

HEDDLE_TEST("a failed iteration frees") {
  void* block = std::malloc(1);
  whileWaiting([&] { std::free(block); });  // expect: double-free
}

HEDDLE_TEST("a failed iteration leaks") {
  whileWaiting([] { [[maybe_unused]] void* volatile block = std::malloc(1); });  // expect: leak
}

HEDDLE_TEST("a failed iteration frees what it allocates") {
  whileWaiting([] {
#ifdef __clang__  // There the stream's dead bytes seem live, and the verdict is bounded.
    assert(std::string(40, 'x').size() == 40);
#else
    std::ostringstream text;
    text << std::string(40, 'x');
    assert(text.str().size() == 40);
#endif
  });
}

HEDDLE_TEST("a failed iteration reads on in a stream") {
  std::istringstream input("aab");
  whileWaiting([&] { assert(input.get() == 'a'); });  // expect: assertion
}

HEDDLE_TEST("a ticker is followed further under a bound on preemptions") {
  // options: --preemptions 2
  std::atomic<bool> stops = false;
  std::atomic<int> ticks = 0;
  together(
      [&] {
        while (!stops) ++ticks, std::this_thread::yield();
      },
      [&] { assert(ticks < 10), stops = true; });  // expect: assertion
}

HEDDLE_TEST("a bounded search alone names the loop that it cuts") {
  // options: --preemptions 0 --model sc --graphs /dev/null
  // verdict: bounded
  // says: waits while its own state keeps changing
  std::atomic<bool> stops = false;
  std::atomic<int> ticks = 0;
  together(
      [&] {
        while (!stops) ++ticks, std::this_thread::yield();
      },
      [&] { stops = true; });
}

HEDDLE_TEST("a back-off's late yield is a free switch") {
  // options: --preemptions 0 --model sc --graphs /dev/null
  std::mutex mutex;
  std::atomic<bool> goes = false;
  together(
      [&] {
        for (int spins = 0; !goes; ++spins) {
          const std::lock_guard lock(mutex);
          if (spins >= 8) std::this_thread::yield();
        }
      },
      [&] {
        const std::unique_lock lock(mutex, std::try_to_lock);
        goes = true;
        assert(lock.owns_lock());  // expect: assertion
      });
}
