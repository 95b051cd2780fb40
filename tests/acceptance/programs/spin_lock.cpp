// A test-and-test-and-set spin lock protects a plain counter.
// BUG: unlock is a relaxed store, so the next owner need not see the critical section.
#include <atomic>
#include <cassert>
#include <mutex>
#include <thread>

class SpinLock {
 public:
  void lock() {
    for (;;) {
      bool expected = false;
      if (held_.compare_exchange_weak(expected, true, std::memory_order_acquire, std::memory_order_relaxed))
        return;
      while (held_.load(std::memory_order_relaxed)) std::this_thread::yield();
    }
  }

  void unlock() {
#ifdef BUG
    held_.store(false, std::memory_order_relaxed);
#else
    held_.store(false, std::memory_order_release);
#endif
  }

 private:
  std::atomic<bool> held_{false};
};

int main() {
  SpinLock spin;
  int counter = 0;
  auto increment = [&] {
    std::lock_guard lock(spin);
    ++counter;
  };
  std::thread a(increment), b(increment), c(increment);
  a.join();
  b.join();
  c.join();
  assert(counter == 3);
}
