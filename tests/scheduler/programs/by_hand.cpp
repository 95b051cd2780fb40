// Hand-written schedules that pass, run directly and under every schedule that they leave open.
#include <DeterministicConcurrency>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <heddle/heddle.hpp>
#include <semaphore>

using namespace DeterministicConcurrency;
using namespace std::chrono_literals;
using enum thread_status_t;

namespace {

class SpinLock {
 public:
  void lock() {
    while (!try_lock()) std::this_thread::yield();
  }
  bool try_lock() { return !taken_.exchange(true, std::memory_order_acquire); }
  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> taken_{false};
};

class TicketLock {
 public:
  void lock() {
    const int ticket = next_.fetch_add(1, std::memory_order_relaxed);
    while (serving_.load(std::memory_order_acquire) != ticket) {
    }
  }
  void unlock() { serving_.fetch_add(1, std::memory_order_release); }

 private:
  std::atomic<int> next_{0};
  std::atomic<int> serving_{0};
};

class SleepingLock {
 public:
  void lock() {
    std::unique_lock guard(state_);
    freed_.wait(guard, [&] { return !held_; });
    held_ = true;
  }
  void unlock() {
    const std::lock_guard guard(state_);
    held_ = false;
    freed_.notify_one();
  }

 private:
  std::mutex state_;
  std::condition_variable freed_;
  bool held_ = false;
};

class AtomicWaitLock {
 public:
  void lock() {
    while (taken_.exchange(1) != 0) taken_.wait(1);
  }
  void unlock() {
    taken_ = 0;
    taken_.notify_one();
  }

 private:
  std::atomic<int> taken_{0};
};

struct SemaphoreLock {
  void lock() { permits.acquire(); }
  void unlock() { permits.release(); }
  std::binary_semaphore permits{1};
};

int digits = 0;

template <typename Lockable>
void append(thread_context* context, Lockable* lockable, int digit) {
  lockable->lock();
  digits = digits * 10 + digit;
  context->switchContext();
  lockable->unlock();
}

template <typename Lockable>
auto contenders(Lockable& lockable) {
  return make_UserControlledScheduler(std::tuple{&append<Lockable>, &lockable, 1},
                                      std::tuple{&append<Lockable>, &lockable, 2});
}

template <typename Lockable>
void handOverByTurns() {
  Lockable lockable;
  digits = 0;
  auto sch = contenders(lockable);
  sch.switchContextTo(0, 1, 1);
  assert(sch.getThreadStatus(0) == WAITING && sch.getThreadStatus(1) == WAITING_EXTERNAL);
  sch.switchContextTo(0);
  assert(sch.getThreadStatus(0) == FINISHED && digits == 1);
  sch.switchContextTo(1);
  assert(sch.getThreadStatus(1) == WAITING && digits == 12);
  sch.joinAll();
}

template <typename Lockable>
void handOverByItself() {
  Lockable lockable;
  digits = 0;
  auto sch = contenders(lockable);
  sch.switchContextTo(0);
  sch.proceed(1);
  sch.template waitUntilAllThreadStatus<WAITING_EXTERNAL>(1);
  assert(sch.getThreadStatus(1) == WAITING_EXTERNAL);
  sch.switchContextTo(0);
  assert(sch.getThreadStatus(1) != WAITING_EXTERNAL);
  sch.wait(1);
  assert(sch.getThreadStatus(1) == WAITING && digits == 12);
  sch.joinAll();
}

void twoHalves(thread_context* context, int digit) {
  digits = digits * 10 + digit;
  context->switchContext();
  digits = digits * 10 + digit;
}

auto beforeMain = make_UserControlledScheduler(std::tuple{&twoHalves, 1}, std::tuple{&twoHalves, 2});

}  // namespace

#define LOCKABLE(type)                                      \
  HEDDLE_TEST("turns: " #type) { handOverByTurns<type>(); } \
  HEDDLE_TEST("proceed: " #type) { handOverByItself<type>(); }

LOCKABLE(std::mutex)
LOCKABLE(SpinLock)
LOCKABLE(TicketLock)
LOCKABLE(SleepingLock)
LOCKABLE(AtomicWaitLock)
LOCKABLE(SemaphoreLock)

HEDDLE_TEST("a static scheduler and a second one") {
  assert(beforeMain.getThreadStatus(1) == NOT_STARTED);
  beforeMain.switchContextTo(1, 0);
  UserControlledScheduler<2> sch{std::tuple{&twoHalves, 3}, std::tuple{&twoHalves, 4}};
  sch.switchContextAll();
  beforeMain.switchContextAll();
  sch.switchContextTo(1, 0);
  beforeMain.joinOn(0, 1);
  assert(digits == 21341243);
}

HEDDLE_TEST("arguments") {
  int byReference = 0;
  int inTuple = 0;
  const auto add = [](thread_context*, int& sum, std::unique_ptr<int> owned) { sum += *owned; };
  UserControlledScheduler sch(std::tuple{add, std::ref(byReference), std::make_unique<int>(1)},
                              std::make_tuple(add, std::ref(inTuple), std::make_unique<int>(2)),
                              std::make_tuple(add, std::ref(inTuple), std::make_unique<int>(4)));
  sch.switchContextTo(0, std::size_t{1});
  assert(byReference == 1 && inTuple == 2);
}

HEDDLE_TEST("readers share and a writer waits") {
  std::shared_mutex lock;
  const auto read = [&](thread_context* context) {
    context->lock_shared(&lock);
    context->switchContext();
    lock.unlock_shared();
  };
  auto sch = make_UserControlledScheduler(std::tuple{read}, std::tuple{read},
                                          std::tuple{&append<std::shared_mutex>, &lock, 1});
  sch.switchContextAll();
  sch.waitUntilAllThreadStatus<WAITING>(0, 1);
  sch.switchContextTo(0, 2);
  assert(sch.getThreadStatus(2) == WAITING_EXTERNAL);
  sch.joinAll();
}

HEDDLE_TEST("either may win") {
  std::mutex lock;
  auto sch = contenders(lock);
  sch.proceed(0, 1);
  const std::size_t winner = sch.waitUntilOneThreadStatus<WAITING>(0, 1);
  assert(digits == static_cast<int>(winner) + 1);
  assert(sch.waitUntilOneThreadStatus<WAITING_EXTERNAL>(0, 1) == 1 - winner);
  sch.joinAll();
}

HEDDLE_TEST("until locked") {
  std::mutex lock;
  auto sch = contenders(lock);
  sch.proceed(1);
  sch.waitUntilLocked(&lock);
  sch.switchContextTo(0);
  assert(sch.getThreadStatus(0) == WAITING_EXTERNAL);
  sch.joinAll();
  assert(digits == 21);
}

HEDDLE_TEST("until a lockable of one's own is locked") {
  SpinLock lock;
  auto sch = contenders(lock);
  sch.proceed(1);
  sch.waitUntilLocked(&lock);
  sch.joinAll();
  assert(digits == 21);
}

HEDDLE_TEST("polling a status") {
  std::mutex lock;
  auto sch = contenders(lock);
  sch.switchContextTo(0);
  sch.proceed(1);
  sch.wait(1);
  sch.proceed(0);
  while (sch.getThreadStatus(1) != WAITING) std::this_thread::yield();
  assert(digits == 12);
  sch.joinAll();
}

HEDDLE_TEST("a timed wait ends by itself") {
  auto sch = make_UserControlledScheduler(std::tuple{[](thread_context*) {
    std::mutex lock;
    std::condition_variable never;
    std::unique_lock guard(lock);
    never.wait_for(guard, 1h);
  }});
  sch.proceed(0);
  sch.joinOn(0);
}

HEDDLE_TEST("counted turns") {
  std::atomic<int> count{0};
  auto sch = make_UserControlledScheduler(std::tuple{[&](thread_context* context) {
    ++count;
    ++count;
    context->switchContext();
    ++count;
    ++count;
  }});
  sch.switchContextTo(0, steps(2));
  assert(count == 1 && sch.getThreadStatus(0) == WAITING);
  sch.switchContextTo(0, steps(3));
  assert(count == 3);
  sch.joinAll();
}
