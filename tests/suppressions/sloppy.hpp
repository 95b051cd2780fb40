// A library that races and leaks on purpose.
#pragma once

namespace sloppy {

template <typename Number>
struct Gauge {
  Number value = 0;

  [[gnu::always_inline]] void bump() { value = value + 1; }
  [[gnu::noinline]] void set(Number to) { value = to; }
};

[[gnu::noinline]] inline void callBack(void (*function)()) { function(); }

[[gnu::noinline]] inline int** makeTable() { return new int*; }

}  // namespace sloppy
