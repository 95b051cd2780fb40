// A queue in an array. push() claims a slot and then fills it.
//
// The bug: pop() takes an unfilled first slot for an empty queue, though a later push may have returned
// already. Nothing is lost or reordered, so only a check that knows which calls came first can see it.
#include <array>
#include <atomic>
#include <deque>
#include <heddle/linearizability.hpp>
#include <optional>
#include <thread>

class Queue {
 public:
  void push(int value) { slots_[tail_++] = value; }

  std::optional<int> pop() {
    int head = head_;
    do {
#ifdef BUG
      if (slots_[head] == kUnfilled) return std::nullopt;
#else
      if (head == tail_) return std::nullopt;
#endif
    } while (!head_.compare_exchange_strong(head, head + 1));
    while (slots_[head] == kUnfilled) std::this_thread::yield();
    return slots_[head];
  }

 private:
  static constexpr int kUnfilled = 0;
  std::atomic<int> head_ = 0;
  std::atomic<int> tail_ = 0;
  std::array<std::atomic<int>, 8> slots_{};
};

struct SequentialQueue {
  void push(int value) { values.push_back(value); }

  std::optional<int> pop() {
    if (values.empty()) return std::nullopt;
    const int value = values.front();
    values.pop_front();
    return value;
  }

  std::deque<int> values;
};

int main() {
  Queue queue;
  heddle::checkLinearizable(
      queue, SequentialQueue{},
      {{HEDDLE_CALL(push(1))}, {HEDDLE_CALL(push(2))}, {HEDDLE_CALL(pop()), HEDDLE_CALL(pop())}});
}
