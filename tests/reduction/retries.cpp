// Failed iterations that a later write can still rescue, or that show a bug themselves. The search is told
// that `top` never gets an old value back, and that `second` is written once.
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

std::atomic<int> top, first, second, report, sawOld;
int plain;

namespace {

constexpr int kMine = 10;

bool replace(int old, int desired) { return top.compare_exchange_strong(old, desired); }

template <typename Meanwhile>
void claim(Meanwhile meanwhile) {
  for (;;) {
    const int old = top.load(std::memory_order_relaxed);
    if (meanwhile(old) || replace(old, kMine)) return;
  }
}

// The retrier starts after one write and before another.
template <typename Retrier, typename Later>
void runBetween(Retrier retrier, Later later) {
  const std::jthread earlier([] {
    second.store(1, std::memory_order_relaxed);
    top.fetch_add(1);
  });
  const std::jthread retrying(retrier);
  const std::jthread last(later);
}

void readPair() {
  int value = 0;
  do value = first.load();
  while (second.load() != value);
  (value == 0 ? sawOld : report).store(1);
}

}  // namespace

HEDDLE_TEST("verified: no value comes back") {
  runBetween([] { claim([](int /*old*/) { return second.load(std::memory_order_relaxed) == 2; }); },
             [] { top.fetch_add(2); });
}

HEDDLE_TEST("verified: a value comes back") {
  runBetween([] { claim([](int /*old*/) { return false; }); }, [] { replace(1, 0); });
}

HEDDLE_TEST("assertion: the value that a failure finds is used") {
  const auto retrier = [] {
    for (;;) {
      const int old = top.load();
      int found = old;
      if (top.compare_exchange_strong(found, kMine)) return;
      assert(found != old + 3);
    }
  };
  runBetween(retrier, [] { replace(1, 3); });
}

HEDDLE_TEST("assertion: a read before the exchange is revisited") {
  const auto check = [](int old) {
    const int reported = report.load(std::memory_order_relaxed);
    assert(old != 0 || reported == 0);
    return false;
  };
  runBetween([&] { claim(check); }, [] { report.store(top.load() == 1 ? 1 : 0, std::memory_order_relaxed); });
}

HEDDLE_TEST("data-race: only a failed iteration reads the data") {
  runBetween([] { claim([](int old) { return old == 0 && plain != 0; }); },
             [] {
               if (top.load() == 1) plain = 0;
             });
}

HEDDLE_TEST("assertion: a twin's write keeps the other's stale load") {
  {
    const std::jthread observer([] { plain = report.load(); });
    const std::jthread writer([] { first.store(1), second.store(1); });
    std::thread one(readPair);
    std::thread other(readPair);
    one.join();
    other.join();
  }
  assert(plain == 0 || sawOld.load() == 0);
}

HEDDLE_TEST("verified: twins that write after they have read twice") {
  const std::jthread observer([] { plain = report.load(); });
  const std::jthread writer([] { first.store(1), second.store(1); });
  std::thread one(readPair);
  std::thread other(readPair);
  one.join();
  other.join();
}
