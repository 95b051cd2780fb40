// A thread pool whose tasks return futures. Arguments: WORKERS TASKS. BUG: the stop flag is set outside the
// mutex.
#include <cassert>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>
class Pool {
 public:
  explicit Pool(int workers) {
    for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { work(); });
  }
  ~Pool() {
#ifdef BUG
    stopping_ = true;
#else
    {
      std::lock_guard lock(mutex_);
      stopping_ = true;
    }
#endif
    ready_.notify_all();
    for (auto& thread : threads_) thread.join();
  }
  std::future<int> submit(std::function<int()> job) {
    auto task = std::make_shared<std::packaged_task<int()>>(std::move(job));
    auto result = task->get_future();
    {
      std::lock_guard lock(mutex_);
      jobs_.push([task] { (*task)(); });
    }
    ready_.notify_one();
    return result;
  }

 private:
  void work() {
    for (;;) {
      std::function<void()> job;
      {
        std::unique_lock lock(mutex_);
        ready_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        if (jobs_.empty()) return;
        job = std::move(jobs_.front());
        jobs_.pop();
      }
      job();
    }
  }
  std::mutex mutex_;
  std::condition_variable ready_;
  std::queue<std::function<void()>> jobs_;
#ifdef BUG
  std::atomic<bool> stopping_{false};
#else
  bool stopping_ = false;
#endif
  std::vector<std::thread> threads_;
};
int main(int, char** argv) {
  const int n = atoi(argv[2]);
  Pool pool(atoi(argv[1]));
  std::vector<std::future<int>> results;
  for (int i = 0; i < n; ++i) results.push_back(pool.submit([i] { return i * i; }));
  for (int i = 0; i < n; ++i) assert(results[i].get() == i * i);
}
