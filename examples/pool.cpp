// A thread pool whose jobs return futures. With BUG it sets its stop flag outside the mutex. The flag is
// atomic, so no sanitizer objects, but a worker can miss the notification and sleep for ever.
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

class Pool {
 public:
  explicit Pool(int workers) {
    while (workers-- > 0) threads_.emplace_back([this] { work(); });
  }

  ~Pool() {
#ifndef BUG
    const std::lock_guard lock(mutex_);
#endif
    stopping_ = true;
    ready_.notify_all();
  }

  std::future<int> submit(int (*function)()) {
    std::packaged_task<int()> job(function);
    std::future<int> result = job.get_future();
    const std::lock_guard lock(mutex_);
    jobs_.push(std::move(job));
    ready_.notify_one();
    return result;
  }

 private:
  void work() {
    for (;;) {
      std::unique_lock lock(mutex_);
      while (jobs_.empty() && !stopping_) ready_.wait(lock);
      if (jobs_.empty()) return;
      std::packaged_task<int()> job = std::move(jobs_.front());
      jobs_.pop();
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable ready_;
  std::queue<std::packaged_task<int()>> jobs_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> threads_;  // Joined first, as it is declared last.
};

int main() {
  Pool pool(2);
  std::future<int> six = pool.submit([] { return 6; });
  std::future<int> seven = pool.submit([] { return 7; });
  assert(six.get() * seven.get() == 42);
}
