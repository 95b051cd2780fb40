// The deque of Chase and Lev, with a fixed capacity. Its owner pushes and takes at the bottom, and thieves
// steal at the top.
//
// The bug: take() stores `bottom` and then loads `top`, and only a sequentially consistent fence keeps a
// store before a later load. With a weaker one, the owner and a thief both get the same task. x86 does this
// too.
#include <array>
#include <atomic>
#include <cassert>
#include <optional>
#include <thread>

#ifdef BUG
constexpr auto kTakeFence = std::memory_order_acq_rel;
#else
constexpr auto kTakeFence = std::memory_order_seq_cst;
#endif

class Deque {
 public:
  void push(int task) {
    const int bottom = bottom_.load(std::memory_order_relaxed);
    tasks_[bottom].store(task, std::memory_order_relaxed);
    bottom_.store(bottom + 1, std::memory_order_release);
  }

  std::optional<int> take() {
    const int bottom = bottom_.load(std::memory_order_relaxed) - 1;
    bottom_.store(bottom, std::memory_order_release);
    std::atomic_thread_fence(kTakeFence);
    int top = top_.load(std::memory_order_relaxed);
    if (top < bottom) return tasks_[bottom].load(std::memory_order_relaxed);
    // A thief may be after the last task too.
    const bool won = top == bottom && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(bottom + 1, std::memory_order_release);
    if (!won) return std::nullopt;
    return tasks_[bottom].load(std::memory_order_relaxed);
  }

  std::optional<int> steal() {
    int top = top_.load(std::memory_order_acquire);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (top >= bottom_.load(std::memory_order_acquire)) return std::nullopt;
    const int task = tasks_[top].load(std::memory_order_relaxed);
    if (!top_.compare_exchange_strong(top, top + 1)) return std::nullopt;
    return task;
  }

 private:
  std::atomic<int> top_ = 0;
  std::atomic<int> bottom_ = 0;
  std::array<std::atomic<int>, 4> tasks_{};
};

Deque deque;
std::array<std::atomic<int>, 2> runs;

void run(std::optional<int> task) {
  if (task) runs[*task].fetch_add(1, std::memory_order_relaxed);
}

int main() {
  deque.push(0);
  std::thread thief([] {
    run(deque.steal());
    run(deque.steal());
  });
  deque.push(1);
  run(deque.take());
  run(deque.take());
  thief.join();
  assert(runs[0] == 1 && runs[1] == 1);
}
