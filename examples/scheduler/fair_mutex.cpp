// A mutex that serves its waiters in order of arrival, checked by hand and exhaustively.
// BUG: a newcomer may take the lock between its release and the next waiter's wake-up.
#include <DeterministicConcurrency>
#include <cassert>
#include <condition_variable>
#include <deque>
#include <heddle/heddle.hpp>
#include <mutex>
#include <string>

using namespace DeterministicConcurrency;
using enum thread_status_t;

class FairMutex {
 public:
  void lock(char name) {
    std::unique_lock guard(state_);
#ifdef BUG
    if (!std::exchange(held_, true)) return;
#endif
    queue_.push_back(name);
    changed_.wait(guard, [&] { return !held_ && queue_.front() == name; });
    queue_.pop_front();
    held_ = true;
  }

  void unlock() {
    const std::lock_guard guard(state_);
    held_ = false;
    changed_.notify_all();
  }

 private:
  std::mutex state_;
  std::condition_variable changed_;
  std::deque<char> queue_;
  bool held_ = false;
};

FairMutex mutex;
std::string served;

void customer(thread_context* context, char name) {
  context->lock(&mutex, name);
  served += name;
  context->switchContext();
  mutex.unlock();
}

auto threeCustomers() {
  return make_UserControlledScheduler(std::tuple{&customer, 'a'}, std::tuple{&customer, 'b'},
                                      std::tuple{&customer, 'c'});
}

// One schedule, spelt out. It misses the bug.
HEDDLE_TEST("by hand") {
  auto sch = threeCustomers();
  sch.switchContextTo(0, 1, 2);
  assert(sch.getThreadStatus(0) == WAITING);
  sch.waitUntilAllThreadStatus<WAITING_EXTERNAL>(1, 2);
  sch.switchContextTo(0, 2);
  assert(sch.getThreadStatus(2) == WAITING_EXTERNAL);
  sch.switchContextTo(1, 1, 2, 2);
  sch.joinAll();
  assert(served == "abc");
}

// The same beginning, in which 'b' queues behind 'a'. Then every way in which 'c' can arrive.
HEDDLE_TEST("exhaustively") {
  auto sch = threeCustomers();
  sch.switchContextTo(0, 1);
  sch.joinAll();
  assert(served == "abc");
}
