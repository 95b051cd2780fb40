// The tests that test_linearizability.py explores.
#include <array>
#include <atomic>
#include <cassert>
#include <heddle/linearizability.hpp>
#include <optional>
#include <vector>

namespace {

using heddle::checkLinearizable;
constexpr auto kRelaxed = std::memory_order_relaxed;

struct Cells {
  void set(int cell, int value) { values[cell] = value; }
  int get(int cell) const { return values[cell]; }
  int add() { return values[0]++; }
  int sum() const { return values[0] + values[1]; }
  std::array<int, 2> values{};
};

template <std::memory_order Store, std::memory_order Load>
struct AtomicCells {
  void set(int cell, int value) { values[cell].store(value, Store); }
  int get(int cell) const { return values[cell].load(Load); }
  int add() { return values[0]++; }
  int sum() const {
    const int first = get(0);
    return first + get(1);
  }
  std::array<std::atomic<int>, 2> values{};
};
using StrongCells = AtomicCells<std::memory_order_seq_cst, std::memory_order_seq_cst>;

/// Calls that share nothing have one trace, so the executions count the orders.
void countOrders(const std::vector<int>& callsOfEachThread) {
  std::vector<std::vector<heddle::Call<Cells, Cells>>> threads;
  for (const int count : callsOfEachThread) threads.emplace_back(count, HEDDLE_CALL(get(0)));
  Cells cells;
  checkLinearizable(cells, Cells{}, threads);
}

}  // namespace

HEDDLE_TEST("orders 1 1 1") { countOrders({1, 1, 1}); }
HEDDLE_TEST("orders 1 1 1 1") { countOrders({1, 1, 1, 1}); }
HEDDLE_TEST("orders 2 2") { countOrders({2, 2}); }
HEDDLE_TEST("orders 3 0 3") { countOrders({3, 0, 3}); }
HEDDLE_TEST("orders 2 1 2") { countOrders({2, 1, 2}); }
HEDDLE_TEST("no calls") { countOrders({0, 0}); }
HEDDLE_TEST("too many calls") { countOrders({7, 6}); }

// Its calls never conflict, so a search that timed them would see one interleaving, and might pass it.
HEDDLE_TEST("private copies") {
  struct PrivateCells {
    void set(int /*cell*/, int value) { written = value; }
    int get(int /*cell*/) const { return 0; }
    int written = 0;
  } cells;
  checkLinearizable(cells, Cells{},
                    {{HEDDLE_CALL(get(0))}, {HEDDLE_CALL(set(1, 5)), HEDDLE_CALL(set(0, 1))}});
}

// The sum may miss the first write and see the second, which only the order of the writers makes wrong.
HEDDLE_TEST("torn sum") {
  StrongCells cells;
  checkLinearizable(cells, Cells{},
                    {{HEDDLE_CALL(sum())}, {HEDDLE_CALL(set(0, 1))}, {HEDDLE_CALL(set(1, 2))}});
}

HEDDLE_TEST("atomic cells") {
  StrongCells cells;
  checkLinearizable(
      cells, Cells{},
      {{HEDDLE_CALL(set(1, 1)), HEDDLE_CALL(add())}, {HEDDLE_CALL(add()), HEDDLE_CALL(get(1))}});
}

// A relaxed load may be stale, but not once the store has returned and the caller knows it.
HEDDLE_TEST("one relaxed cell") {
  AtomicCells<kRelaxed, kRelaxed> cells;
  checkLinearizable(cells, Cells{}, {{HEDDLE_CALL(set(0, 1))}, {HEDDLE_CALL(get(0))}, {HEDDLE_CALL(get(0))}});
}

// Store buffering needs the two threads to be wholly unordered.
HEDDLE_TEST("store buffering") {
  AtomicCells<std::memory_order_release, std::memory_order_acquire> cells;
  checkLinearizable(
      cells, Cells{},
      {{HEDDLE_CALL(set(0, 1)), HEDDLE_CALL(get(1))}, {HEDDLE_CALL(set(1, 1)), HEDDLE_CALL(get(0))}});
}

// The flag orders nothing, but makes sure that the write's call has returned when the read's begins.
HEDDLE_TEST("race between calls") {
  Cells racy;
  std::atomic<bool> returned = false;
  int seen = 0;
  const auto nothing = [](Cells&) {};
  checkLinearizable(racy, Cells{},
                    {{heddle::call(
                          "write", [](Cells& cells) { cells.set(0, 1); }, nothing),
                      heddle::call(
                          "tell", [&](Cells&) { returned.store(true, kRelaxed); }, nothing)},
                     {heddle::call(
                          "listen", [&](Cells&) { heddle::assume(returned.load(kRelaxed)); }, nothing),
                      heddle::call(
                          "read", [&](Cells& cells) { seen = cells.get(0); }, nothing)}});
  assert(seen == 1);
}

HEDDLE_TEST("results of several types") {
  using Result = std::optional<std::vector<std::pair<int, bool>>>;
  Cells cells;
  const auto list = heddle::call(
      "list",
      [](Cells&) {
        return Result({{1, true}, {2, false}});
      },
      [](Cells&) { return Result(); });
  checkLinearizable(cells, Cells{}, {{list}});
}
