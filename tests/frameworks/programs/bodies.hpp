// What the cases of both frameworks explore.
#pragma once

#include <atomic>
#include <thread>

template <typename First, typename Second>
void inParallel(First first, Second second) {
  std::thread one(first);
  std::thread other(second);
  one.join();
  other.join();
}

/// 2, or 1 if an update is lost.
inline int countCarelessly() {
  std::atomic<int> counter{0};
  const auto add = [&] { counter.store(counter.load() + 1); };
  inParallel(add, add);
  return counter;
}

/// Calls `check` on another thread with a flag that is set in only some schedules.
template <typename Check>
void peekAtFlag(Check check) {
  std::atomic<bool> flag{false};
  inParallel([&] { check(flag.load()); }, [&] { flag = true; });
}
