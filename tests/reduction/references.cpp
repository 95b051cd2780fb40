// Reference counts whose pairs need no order, and near misses in which a thread can tell it.
#include <memory>

#include "rarely.hpp"

namespace {

std::atomic<int> count{1};

void retain() { count.fetch_add(1, kRelaxed); }
bool release() { return count.fetch_sub(1, std::memory_order_acq_rel) == 1; }

void borrow() {
  retain();
  assert(!release());
}

/// Each thread borrows, and the first may then look.
template <typename Look>
void borrowAndRarely(Look look) {
  runAndRarely([](int /*index*/) { borrow(); }, look);
}

}  // namespace

HEDDLE_TEST("verified: copies of a borrowed pointer") {
  const auto shared = std::make_shared<int>(1);
  runThree([&](int /*index*/) { assert(*std::shared_ptr(shared) == 1); });
  assert(shared.use_count() == 1);
}

HEDDLE_TEST("verified: copies of a weak pointer") {
  const auto shared = std::make_shared<int>(1);
  const std::weak_ptr weak = shared;
  runThree([&](int /*index*/) { std::weak_ptr(weak).reset(); });
}

HEDDLE_TEST("verified: an intrusive count that is released with a fence") {
  static std::array<int, 3> uses;
  count = 3;
  runThree([](int index) {
    borrow();
    uses[index] = 1;
    if (count.fetch_sub(1, std::memory_order_release) != 1) return;
    std::atomic_thread_fence(std::memory_order_acquire);
    assert(uses[0] + uses[1] + uses[2] == 3);
  });
}

HEDDLE_TEST("assertion: any owner may be the last") {
  count = 3;
  runThree([](int index) {
    borrow();
    if (release()) assert(index != 0);
  });
}

HEDDLE_TEST("assertion: a load sees a pair") {
  borrowAndRarely([] { assert(count.load(kRelaxed) == 1); });
}

HEDDLE_TEST("assertion: a load sees a pair that has run before it") {
  runAndLastRarely([](int /*index*/) { borrow(); }, [] { assert(count.load(kRelaxed) == 1); });
}

HEDDLE_TEST("assertion: an increment's result shows a pair") {
  borrowAndRarely([] { assert(count.fetch_add(1, kRelaxed) == 1); });
}

HEDDLE_TEST("assertion: a release compared with 2 shows a pair") {
  borrowAndRarely([] { retain(), assert(count.fetch_sub(1, kRelaxed) == 2); });
}

HEDDLE_TEST("assertion: a pair outlasts the owner") {
  borrowAndRarely([] { release(); });
}

HEDDLE_TEST("assertion: a pair keeps the owner from being the last") {
  runAndRarely([](int /*index*/) { retain(), release(); }, [] { assert(release()); });
}

HEDDLE_TEST("assertion: the count is at 0 for a while") {
  const auto dip = [](int index) { index == 1 ? borrow() : void(); };
  runAndRarely(dip, [] { release(), retain(); });
}

HEDDLE_TEST("assertion: a thread loads within its own pair") {
  borrowAndRarely([] {
    retain();
    assert(count.load(kRelaxed) < 2);
  });
}

HEDDLE_TEST("assertion: a plain read sees a pair that is left open") {
  borrowAndRarely(retain);
  assert(reinterpret_cast<volatile int&>(count) == 1);
}

HEDDLE_TEST("assertion: a plain read within a pair repeats one before it") {
  static std::atomic<int> own;
  const auto pair = [](int /*index*/) {
    own.fetch_add(1, kRelaxed), assert(own.fetch_sub(1, kRelaxed) != 1);
  };
  own = 1;
  runThree(pair);
  auto& plain = reinterpret_cast<volatile int&>(own);
  if (heddle::choose(2) == 0) return pair(0);
  plain = 1;
  own.fetch_add(1, kRelaxed);
  assert(plain == 1);
  own.fetch_sub(1, kRelaxed);
}

HEDDLE_TEST("verified: a pair passes data on") {
  static int data;
  static std::atomic<bool> isWritten;
  runThree([](int index) {
    if (index == 2) data = 1;
    borrow();
    if (index == 2) isWritten.store(true, kRelaxed);
    if (index == 0 && isWritten.load(kRelaxed)) borrow(), assert(data == 1);
  });
}

HEDDLE_TEST("verified: a loop that copies while it waits") {
  static std::atomic<bool> isDone;
  runThree([](int index) {
    if (index != 2) borrow();
    while (index == 1 && !isDone) borrow();
    if (index == 2) isDone = true;
  });
}
