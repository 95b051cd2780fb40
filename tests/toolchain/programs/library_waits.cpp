// The waiting facilities, whose code differs in each release of libstdc++. Each test's name begins with its
// right verdict.
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <future>
#include <heddle/heddle.hpp>
#include <latch>
#include <memory>
#include <memory_resource>
#include <semaphore>
#include <sstream>
#include <stop_token>
#include <syncstream>
#include <thread>

#include "together.hpp"

namespace {

int data;

template <typename Signal, typename Wait>
void handOver(Signal signal, Wait wait) {
  together(
      [&] {
        data = 1;
        signal();
      },
      [&] {
        wait();
        assert(data == 1);
      });
}

}  // namespace

HEDDLE_TEST("verified: wait for a notified store") {
  std::atomic<int> flag;
  handOver([&] { flag = 1, flag.notify_one(); }, [&] { flag.wait(0, std::memory_order_acquire); });
}

HEDDLE_TEST("deadlock: wait for a store that is not notified") {
  std::atomic<int> flag;
  handOver([&] { flag = 1; }, [&] { flag.wait(0); });
}

HEDDLE_TEST("data-race: relaxed wait") {
  std::atomic<long> flag;
  handOver([&] { flag = 1, flag.notify_one(); }, [&] { flag.wait(0, std::memory_order_relaxed); });
}

HEDDLE_TEST("verified: wait on a flag") {
  std::atomic_flag flag;
  handOver([&] { flag.test_and_set(), flag.notify_all(); }, [&] { flag.wait(false); });
}

HEDDLE_TEST("verified: wait through a reference") {
  double value = 0;
  const std::atomic_ref<double> reference(value);
  handOver([&] { reference.store(1), reference.notify_all(); }, [&] { reference.wait(0); });
}

HEDDLE_TEST("verified: latch") {
  std::latch latch(1);
  handOver([&] { latch.count_down(); }, [&] { latch.wait(); });
}

HEDDLE_TEST("verified: barrier") {
  int phases = 0;
  std::barrier barrier(2, [&]() noexcept { ++phases; });
  handOver([&] { barrier.arrive_and_wait(); }, [&] { barrier.arrive_and_wait(); });
  assert(phases == 1);
}

HEDDLE_TEST("verified: binary semaphore") {
  std::binary_semaphore semaphore(0);
  handOver([&] { semaphore.release(); }, [&] { semaphore.acquire(); });
}

HEDDLE_TEST("verified: counting semaphore") {
  std::counting_semaphore<> semaphore(0);
  handOver([&] { semaphore.release(2); }, [&] { semaphore.acquire(), semaphore.acquire(); });
}

HEDDLE_TEST("assertion: semaphore that times out") {
  std::binary_semaphore semaphore(0);
  together([&] { semaphore.release(); }, [&] { assert(semaphore.try_acquire_for(std::chrono::seconds(1))); });
}

HEDDLE_TEST("verified: timed wait for a permit") {
  std::binary_semaphore semaphore(0);
  handOver([&] { semaphore.release(); },
           [&] {
             if (!semaphore.try_acquire_for(std::chrono::seconds(1))) semaphore.acquire();
           });
}

HEDDLE_TEST("verified: promise kept at thread exit") {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  handOver([&] { promise.set_value_at_thread_exit(); }, [&] { future.wait(); });
}

HEDDLE_TEST("verified: notification at thread exit") {
  std::mutex mutex;
  std::condition_variable changed;
  together(
      [&] {
        std::unique_lock lock(mutex);
        data = 1;
        std::notify_all_at_thread_exit(changed, std::move(lock));
      },
      [&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [] { return data == 1; });
      });
}

HEDDLE_TEST("verified: wait that a stop request ends") {
  std::mutex mutex;
  std::condition_variable_any changed;
  const std::jthread waiter([&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    changed.wait(lock, stop, [] { return false; });
  });
}

HEDDLE_TEST("verified: atomic shared pointer") {
  std::atomic<std::shared_ptr<int>> pointer(std::make_shared<int>(1));
  together([&] { pointer.store(std::make_shared<int>(2)); }, [&] { assert(*pointer.load() > 0); });
}

// Earlier releases really do return too soon, when another thread takes the lock inside the pointer.
#if _GLIBCXX_RELEASE >= 16
HEDDLE_TEST("verified: wait on a shared pointer") {
  std::atomic<std::shared_ptr<int>> pointer;
  handOver([&] { pointer.store(std::make_shared<int>(1)), pointer.notify_one(); },
           [&] { pointer.wait(nullptr); });
}
#endif

HEDDLE_TEST("verified: atomic sum of floats") {
  std::atomic<float> sum;
  together([&] { sum += 1; }, [&] { sum += 1; });
  assert(sum == 2);
}

HEDDLE_TEST("verified: synchronised stream") {
  std::ostringstream text;
  together([&] { std::osyncstream(text) << "a"; }, [&] { std::osyncstream(text) << "b"; });
  assert(text.str().size() == 2);
}

HEDDLE_TEST("data-race: shared monotonic buffer") {
  std::pmr::monotonic_buffer_resource buffer;
  const auto allocate = [&] { static_cast<void>(buffer.allocate(8)); };
  together(allocate, allocate);
}
