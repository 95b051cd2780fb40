// Failed iterations that a later write can still rescue, or that show a bug themselves. The search is told
// that `top` never gets an old value back, and that `second` is written once.
#include <sys/mman.h>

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

void awaitFirst(const std::atomic<int>* watched) {
  for (;;) {
    if (first.load() != 0) return;
    static_cast<void>(watched->load());
  }
}

// The pilot guesses the bound on the writes, and does not meet the choice.
void rarelyLeaveReader(std::atomic<int>* watched) {
  std::thread writer([=] { watched->store(1), first.store(1); });
  std::thread reader(awaitFirst, watched);
  std::thread chooser([] { report.store(heddle::choose(2000) == 777 ? 1 : 0); });
  writer.join();
  chooser.join();
  report.load() == 1 ? reader.detach() : reader.join();
}

[[gnu::noinline]] void set(std::atomic<int>& atomic, int value) {
  atomic.store(value, std::memory_order_relaxed);
}

[[gnu::noinline]] void clearSecond() { *reinterpret_cast<volatile int*>(&second) = 0; }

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

HEDDLE_TEST("data-race: the last plain write hides one that races with a failed iteration") {
  std::thread writer([] { second.store(1), first.store(1); });
  std::thread reader(awaitFirst, &second);
  std::thread clearer([] {
    if (first.load() == 1) clearSecond();
  });
  writer.join();
  reader.join();
  clearer.join();
  clearSecond();
}

HEDDLE_TEST("use-after-free: a failed iteration reads a local of a thread that ends") {
  std::thread([] {
    std::atomic<int> local;
    rarelyLeaveReader(&local);
  }).join();
}

HEDDLE_TEST("use-after-free: a failed iteration reads a page that is unmapped") {
  std::thread([] {
    void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    rarelyLeaveReader(new (page) std::atomic<int>);
    munmap(page, 1);
  }).join();
}

HEDDLE_TEST("data-race: a failed iteration reads a word whose last byte is overwritten") {
  std::thread([] {
    rarelyLeaveReader(&second);
    reinterpret_cast<volatile char*>(&second)[sizeof(second) - 1] = 0;
  }).join();
}

HEDDLE_TEST("error: a failed iteration reads a word whose last byte is stored to") {
  std::thread([] {
    rarelyLeaveReader(&second);
    std::atomic_ref(reinterpret_cast<char*>(&second)[sizeof(second) - 1]).store(0);
  }).join();
}

// The two stores to `report` have those of `set` left unordered.
HEDDLE_TEST("assertion: a store that is no event may rescue a failed iteration") {
  std::thread writer([] { second.store(1), first.store(1), set(report, 1); });
  std::thread reader([] {
    while (first.load(std::memory_order_relaxed) == 0) assert(second.load(std::memory_order_relaxed) != 2);
  });
  std::thread chooser([&] {
    set(report, 1);
    writer.join();
    sawOld.store(1);
    if (heddle::choose(2000) == 777) set(second, 2);
  });
  chooser.join();
  reader.join();
}
