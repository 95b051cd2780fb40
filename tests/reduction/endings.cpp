// Tests that come to one state by many schedules, and whose ends differ in what that state does not show.
#include <array>
#include <atomic>
#include <cassert>
#include <fstream>
#include <heddle/heddle.hpp>
#include <memory>
#include <thread>

namespace {

std::atomic<int> flag{0}, noise{0};
int data = 0;

// The first two threads make many executions. The last does `rarely` in a few of them.
template <typename Rarely, typename BetweenJoins, typename AfterJoins>
void run(Rarely rarely, BetweenJoins betweenJoins, AfterJoins afterJoins) {
  const auto stir = [] {
    for (const int value : {1, 2, 3, 0}) flag.store(value, std::memory_order_relaxed);
    noise.exchange(0, std::memory_order_relaxed);
  };
  std::thread first(stir);
  std::thread second([] { noise.exchange(0, std::memory_order_relaxed); });
  std::thread last([&] {
    if (flag.load(std::memory_order_relaxed) == 1 && flag.load(std::memory_order_relaxed) == 2) rarely();
  });
  first.join();
  betweenJoins();
  second.join();
  last.join();
  afterJoins();
}

constexpr auto kNothing = [] {};
void rewrite() { *static_cast<volatile int*>(&data) = 0; }
void check() { assert(*static_cast<volatile int*>(&data) == 0); }

}  // namespace

HEDDLE_TEST("verified: a read after the joins") { run(rewrite, kNothing, check); }
HEDDLE_TEST("data-race: a read between the joins") { run(rewrite, check, kNothing); }
HEDDLE_TEST("assertion: another value at the end") {
  run([] { data = 1; }, kNothing, check);
}

HEDDLE_TEST("data-race: a local that is written between the joins") {
  volatile int local = 0;
  run([&] { assert(local == 0); }, [&] { local = 0; }, kNothing);
}

HEDDLE_TEST("use-after-free: a block that is freed between the joins") {
  auto block = std::make_unique<volatile int>(0);
  run([pointer = block.get()] { assert(*pointer == 0); }, [&] { block.reset(); }, kNothing);
}

HEDDLE_TEST("assertion: a load between the joins") {
  static std::atomic<int> pulse{0};
  run([] { pulse = 1, pulse = 0; }, [] { assert(pulse == 0); }, kNothing);
}

HEDDLE_TEST("verified: a choice after the joins") {
  run(kNothing, kNothing, [] { data = heddle::choose(3); });
}

HEDDLE_TEST("verified: a spurious failure before the joins or after them") {
  const auto exchange = [] {
    int expected = 0;
    noise.compare_exchange_weak(expected, 0);
  };
  run(exchange, kNothing, exchange);
}

HEDDLE_TEST("verified: a log of all executions") {
  run(kNothing, kNothing, [] { std::ofstream("log", std::ios::app) << '.'; });
}

HEDDLE_TEST("leak: a block that is dropped in a few executions") {
  static int* volatile block;
  run([] { block = new int, block = nullptr; }, kNothing, kNothing);
}
