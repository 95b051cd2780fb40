// The models of C++'s synchronisation types. expected.tsv has each test's verdict.
#include <pthread.h>

#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <optional>
#include <semaphore>
#include <shared_mutex>

#include "../../runtime/programs/together.hpp"

namespace {

constexpr auto kRelease = std::memory_order_release;
constexpr auto kAcquire = std::memory_order_acquire;

std::mutex first;
std::mutex second;
std::atomic<bool> flag;
bool done;

/// A program's own function, which argument-dependent lookup sets against `std::lock`.
template <typename A, typename B>
void lock(A& a, B& b) {
  a.lock();
  b.lock();
  done = true;
}

void drain(std::memory_order publish, std::memory_order observe) {
  std::counting_semaphore<> items(0);
  together([&] { items.release(), flag.store(true, publish); },
           [&] {
             while (!flag.load(observe)) continue;
             assert(items.try_acquire());
           });
}

void notifyForAnother(std::memory_order publish, std::memory_order observe) {
  std::atomic<int> value = 0;
  together([&] { value.wait(0, kAcquire); }, [&] { value.store(1, kRelaxed), flag.store(true, publish); },
           [&] {
             while (!flag.load(observe)) continue;
             value.notify_all();
           });
}

void waitWith(std::mutex& other) {
  std::condition_variable changed;
  const auto await = [&](std::mutex& mutex) {
    std::unique_lock held(mutex);
    while (!done) changed.wait(held);
  };
  together([&] { await(first); }, [&] { await(other); },
           [&] {
             const std::scoped_lock both(first, second);
             done = true;
             changed.notify_all();
           });
}

void destroyOnceDone(bool notifiesUnderLock) {
  static std::optional<std::condition_variable> slot;
  std::condition_variable& changed = slot.emplace();
  together(
      [&] {
        std::unique_lock held(first);
        done = true;
        if (!notifiesUnderLock) held.unlock();
        changed.notify_one();
      },
      [&] {
        std::unique_lock held(first);
        while (!done) changed.wait(held);
        slot.reset();
      });
}

/// Each of two threads stores, calls `between` with its side, and loads what the other stores.
template <typename Between>
void bufferStores(const Between& between) {
  std::array<std::atomic<bool>, 2> stored{};
  std::array<bool, 2> saw{};
  const auto run = [&](int side) {
    stored[side].store(true, kRelease);
    between(side);
    saw[side] = stored[1 - side].load(kAcquire);
  };
  together([&] { run(0); }, [&] { run(1); });
  assert(saw[0] || saw[1]);
}

}  // namespace

HEDDLE_TEST("own_lock_function") {
  lock(first, second);
  assert(done);
}

HEDDLE_TEST("try_acquire_after_acquire") { drain(kRelease, kAcquire); }
HEDDLE_TEST("try_acquire_after_relaxed") { drain(kRelaxed, kRelaxed); }
HEDDLE_TEST("notify_after_acquire") { notifyForAnother(kRelease, kAcquire); }
HEDDLE_TEST("notify_after_relaxed") { notifyForAnother(kRelaxed, kRelaxed); }
HEDDLE_TEST("condition_one_mutex") { waitWith(first); }
HEDDLE_TEST("condition_two_mutexes") { waitWith(second); }
HEDDLE_TEST("condition_notified_in_time") { destroyOnceDone(true); }
HEDDLE_TEST("condition_notified_late") { destroyOnceDone(false); }

HEDDLE_TEST("semaphore_at_maximum") {
  std::counting_semaphore<2> permits(0);
  twice([&] { permits.release(); });
}

HEDDLE_TEST("semaphore_past_maximum") {
  std::binary_semaphore permit(0);
  together([&] { permit.release(), permit.release(); }, [&] { permit.acquire(); });
}

HEDDLE_TEST("latch_below_zero") {
  std::latch latch(1);
  twice([&] { latch.count_down(); });
}

HEDDLE_TEST("shared_mutex_read_twice") {
  std::shared_mutex mutex;
  const std::shared_lock outer(mutex);
  const std::shared_lock inner(mutex);
}

HEDDLE_TEST("shared_mutexes_read_once_each") {
  std::array<std::shared_mutex, 2> mutexes;
  twice([&] {
    const std::shared_lock outer(mutexes[0]);
    const std::shared_lock inner(mutexes[1]);
  });
}

HEDDLE_TEST("recursive_mutex_not_held") {
  std::recursive_mutex mutex;
  mutex.unlock();
}

HEDDLE_TEST("buffered_past_spin_unlock") {
  std::array<pthread_spinlock_t, 2> locks{};
  std::array<std::atomic<bool>, 2> stored{};
  std::array<bool, 2> saw{};
  const auto run = [&](int side) {
    pthread_spin_init(&locks[side], 0);
    pthread_spin_lock(&locks[side]);
    stored[side].store(true, kRelease);
    pthread_spin_unlock(&locks[side]);
    saw[side] = stored[1 - side].load(kAcquire);
  };
  together([&] { run(0); }, [&] { run(1); });
  assert(saw[0] || saw[1]);
}

HEDDLE_TEST("buffered_past_notify") {
  std::condition_variable nobody;
  bufferStores([&](int) { nobody.notify_one(), flag.notify_all(); });
}

HEDDLE_TEST("buffered_past_open_latch") {
  const std::latch open(0);
  bufferStores([&](int) { open.wait(); });
}

HEDDLE_TEST("buffered_past_ready_future") {
  std::promise<void> promise;
  const std::shared_future<void> ready = promise.get_future();
  promise.set_value();
  bufferStores([&](int) { ready.wait(); });
}

HEDDLE_TEST("buffered_past_failed_try_acquire") {
  std::binary_semaphore none(0);
  bufferStores([&](int) { assert(!none.try_acquire()); });
}

HEDDLE_TEST("drained_by_mutex") {
  bufferStores([&](int side) { const std::lock_guard held(side == 0 ? first : second); });
}
