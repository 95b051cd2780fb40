// Retry loops whose failed iterations leave values behind. One iteration that changes nothing must be enough
// for the search to drop it, so each test has a known number of executions.
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

namespace {

template <class First, class Second>
void inParallel(First first, Second second) {
  std::thread other(first);
  second();
  other.join();
}

struct Node {
  Node* below = nullptr;
};

struct Tagged {
  int value;
  int tag;
};

}  // namespace

// The reader sees the pair before, between or after the two updates.
HEDDLE_TEST("3 snapshots") {
  std::atomic<int> sequence = 0, left = 0, right = 0;
  std::thread writer([&] {
    for (int i = 1; i <= 2; ++i) {
      sequence = 2 * i - 1;
      left = i;
      right = i;
      sequence = 2 * i;
    }
  });
  for (;;) {
    const int before = sequence;
    const int seenLeft = left, seenRight = right;
    if (before % 2 == 0 && sequence == before) {
      assert(seenLeft == seenRight);
      break;
    }
  }
  writer.join();
}

HEDDLE_TEST("2 orders of locking") {
  std::atomic<bool> held = false;
  const auto enter = [&] {
    for (;;) {
      bool expected = false;
      if (held.compare_exchange_weak(expected, true)) break;
      while (held) std::this_thread::yield();
    }
    held = false;
  };
  inParallel(enter, enter);
}

HEDDLE_TEST("2 orders of swapping a pointer") {
  Node nodes[2];
  std::atomic<Node*> top = nullptr;
  const auto swapIn = [&](Node* node) {
    for (;;) {
      Node* old = top.load();
      if (top.compare_exchange_strong(old, node)) return;
    }
  };
  inParallel([&] { swapIn(&nodes[0]); }, [&] { swapIn(&nodes[1]); });
}

HEDDLE_TEST("2 orders of updating a structure") {
  std::atomic<Tagged> shared(Tagged{0, 0});
  const auto update = [&] {
    for (;;) {
      Tagged old = shared.load();
      if (shared.compare_exchange_weak(old, {old.value + 1, old.tag + 1})) return;
    }
  };
  inParallel(update, update);
}

HEDDLE_TEST("1 final value") {
  std::atomic<int> progress = 0;
  inParallel([&] { progress = 1, progress = 2, progress = 3; },
             [&] {
               int seen = 0;
               while ((seen = progress.load()) != 3)
                 std::this_thread::sleep_for(std::chrono::milliseconds(1));
             });
}
