// Threads that make random calls. Usage: random_threads library|clock SEED [RUNS]
// It appends each run's outcome, as a line, to the file that OUTCOMES names.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <utility>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kThreads = 2;
constexpr int kCalls = 3;
constexpr auto kBriefly = 20us;

std::array<std::atomic<bool>, 1 << kThreads * kCalls> marks;

struct Shared {
  std::counting_semaphore<> permits{0};
  std::latch latch{kThreads};
  std::promise<void> promise;
  std::shared_future<void> future = promise.get_future();
  std::atomic<bool> promised = false;
  std::timed_mutex timed;
  std::shared_timed_mutex readers;
  std::mutex mutex;
  std::condition_variable changed;
  bool ready = false;
  Clock::time_point stamp = Clock::now();
};

struct Caller {
  Shared& shared;
  bool arrived = false;
  Clock::time_point reading = shared.stamp;

  template <typename Lock>
  static bool holdBriefly(Lock lock) {
    if (lock) std::this_thread::sleep_for(kBriefly);
    return lock.owns_lock();
  }

  // None of these can block for good.
  bool callLibrary(unsigned which) {
    switch (which % 13) {
      case 0: return shared.permits.release(), true;
      case 1: return shared.permits.try_acquire();
      case 2: return shared.permits.try_acquire_for(kBriefly);
      case 3:
        if (!std::exchange(arrived, true)) shared.latch.count_down();
        return shared.latch.try_wait();
      case 4: return !shared.promised.exchange(true) && (shared.promise.set_value(), true);
      case 5: return shared.future.wait_for(kBriefly) == std::future_status::ready;
      case 6: return holdBriefly(std::unique_lock(shared.timed, kBriefly));
      case 7: return holdBriefly(std::unique_lock(shared.timed, std::try_to_lock));
      case 8: return holdBriefly(std::shared_lock(shared.readers, kBriefly));
      case 9: return holdBriefly(std::unique_lock(shared.readers, std::try_to_lock));
      case 10: {
        const std::scoped_lock both(shared.mutex, shared.timed);
        return shared.changed.notify_one(), std::exchange(shared.ready, true);
      }
      case 11: {
        std::unique_lock lock(shared.mutex);
        return shared.changed.wait_for(lock, kBriefly, [&] { return shared.ready; });
      }
      default: {
        std::unique_lock lock(shared.mutex);
        return shared.changed.wait_until(lock, std::chrono::system_clock::now() + kBriefly) ==
               std::cv_status::timeout;
      }
    }
  }

  /// Steps that only the fallback may pass over. An exact search has to see that time adds them.
  [[nodiscard]] bool pauseAndLoad() const {
    std::this_thread::yield();
    return shared.promised.load(std::memory_order_relaxed);
  }

  bool callClock(unsigned which) {
    const Clock::duration limit = which / 4 % 2 == 0 ? Clock::duration(5ms) : 5s;
    if (which % 4 == 0) return reading = Clock::now(), true;
    if (which % 4 == 1) return Clock::now() - reading > limit && (which / 8 % 2 == 0 || pauseAndLoad());
    if (which % 4 == 2) reading = Clock::now();
    if (which % 16 == 3) shared.promised.store(true, std::memory_order_relaxed);
    const std::lock_guard lock(shared.mutex);
    return std::exchange(shared.stamp, reading) > reading;
  }
};

unsigned draw(unsigned& state) { return (state = state * 1664525 + 1013904223) >> 16; }

}  // namespace

int main(int count, char** arguments) {
  const bool usesClock = std::strcmp(arguments[1], "clock") == 0;
  const int outcomes = open(std::getenv("OUTCOMES"), O_WRONLY | O_APPEND);
  unsigned state = std::atoi(arguments[2]) * 2654435761U;
  // Neighbouring calls of the library concern the same object.
  const unsigned first = draw(state);
  std::array<std::array<unsigned, kCalls>, kThreads> calls{};
  for (auto& own : calls) {
    for (unsigned& call : own) call = usesClock ? draw(state) : first + draw(state) % 4;
  }
  for (int run = 0; run < (count > 3 ? std::atoi(arguments[3]) : 1); ++run) {
    Shared shared;
    std::array<Caller, kThreads> callers{Caller{shared}, Caller{shared}};
    std::array<char, kThreads * kCalls + 1> line{};
    const auto work = [&](int thread) {
      for (int index = 0; index < kCalls; ++index) {
        const unsigned call = calls[thread][index];
        line[thread * kCalls + index] =
            (usesClock ? callers[thread].callClock(call) : callers[thread].callLibrary(call)) ? '1' : '0';
      }
    };
    std::thread other(work, 1);
    if (run % 2 != 0) std::this_thread::sleep_for(run % 50 * 2us);
    work(0);
    other.join();
    // The search has to tell outcomes apart only if they lead to different operations.
    marks[std::strtol(line.data(), nullptr, 2)] = true;
    line.back() = '\n';
    if (write(outcomes, line.data(), line.size()) < 0) return 1;
  }
}
