// Treiber's stack, holding slot numbers as the free list of a pool does.
//
// The bug is ABA: while pop() is between its load and its compare-exchange, the top slot leaves and comes
// back with another slot under it. The exchange succeeds and loses that slot. The fix counts the changes.
#include <array>
#include <atomic>
#include <heddle/linearizability.hpp>
#include <optional>
#include <vector>

#ifdef BUG
constexpr int kVersionStep = 0;
#else
constexpr int kVersionStep = 1;
#endif

class Stack {
 public:
  void push(int slot) {
    Top top = top_;
    do below_[slot] = top.slot;
    while (!replace(top, slot));
  }

  std::optional<int> pop() {
    Top top = top_;
    while (top.slot != kNone) {
      if (replace(top, below_[top.slot])) return top.slot;
    }
    return std::nullopt;
  }

 private:
  static constexpr int kNone = 0;
  struct Top {
    int slot;
    int version;
  };

  bool replace(Top& top, int slot) {
    return top_.compare_exchange_strong(top, {slot, top.version + kVersionStep});
  }

  std::atomic<Top> top_{{kNone, 0}};
  std::array<std::atomic<int>, 4> below_{};
};

struct SequentialStack {
  void push(int slot) { slots.push_back(slot); }

  std::optional<int> pop() {
    if (slots.empty()) return std::nullopt;
    const int slot = slots.back();
    slots.pop_back();
    return slot;
  }

  std::vector<int> slots;
};

int main() {
  Stack stack;
  stack.push(1);
  heddle::checkLinearizable(stack, SequentialStack{{1}},
                            {{HEDDLE_CALL(pop()), HEDDLE_CALL(pop())},
                             {HEDDLE_CALL(pop()), HEDDLE_CALL(push(2)), HEDDLE_CALL(push(1))}});
}
