// Bugs that need few switches, in tests far too large to search. Each test's name begins with its answer.
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>
#include <vector>

HEDDLE_TEST("assertion: the last thread sees the first writer half done") {
  std::atomic<int> first = 0;
  std::atomic<int> second = 0;
  std::vector<std::jthread> threads;
  for (int index = 1; index <= 12; ++index)
    threads.emplace_back([&, index] { first += index, second += index; });
  threads.emplace_back([&] {
    const int seen = first;
    assert(seen != 12 || second != 0);
  });
}
