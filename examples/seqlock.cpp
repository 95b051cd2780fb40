// A sequence lock. The writer makes the sequence odd while it writes, and a reader tries again if the
// sequence was odd or has changed.
//
// The bug: an acquire load keeps later loads after it, but not earlier loads before it. So the reader's
// second look at the sequence vouches for nothing, and it returns half of a write. No test on x86 can show
// this.
#include <atomic>
#include <cassert>
#include <thread>

struct Point {
  int x;
  int y;
};

class SharedPoint {
 public:
  void write(Point point) {
    const unsigned sequence = sequence_.load(std::memory_order_relaxed);
    sequence_.store(sequence + 1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);
    x_.store(point.x, std::memory_order_relaxed);
    y_.store(point.y, std::memory_order_relaxed);
    sequence_.store(sequence + 2, std::memory_order_release);
  }

  Point read() const {
    while (true) {
      const unsigned before = sequence_.load(std::memory_order_acquire);
      const Point point{x_.load(std::memory_order_relaxed), y_.load(std::memory_order_relaxed)};
#ifdef BUG
      const unsigned after = sequence_.load(std::memory_order_acquire);
#else
      std::atomic_thread_fence(std::memory_order_acquire);
      const unsigned after = sequence_.load(std::memory_order_relaxed);
#endif
      if (before == after && before % 2 == 0) return point;
    }
  }

 private:
  std::atomic<unsigned> sequence_ = 0;
  std::atomic<int> x_ = 0;
  std::atomic<int> y_ = 0;
};

SharedPoint shared;

int main() {
  std::thread writer([] { shared.write({7, 7}); });
  const Point point = shared.read();
  assert(point.x == point.y);
  writer.join();
}
