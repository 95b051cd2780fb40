// Declares threads interchangeable, where `--reduction auto` can't tell. See docs/performance.md.
#pragma once

#include <heddle/abi.h>

namespace heddle {

/// Promises that swapping any two threads that `start` creates changes nothing that the test checks.
template <typename Start>
void symmetricThreads(Start&& start) {
  struct Scope {
    Scope() { heddle_declare_symmetry(1); }
    ~Scope() { heddle_declare_symmetry(0); }
  } scope;
  start();
}

}  // namespace heddle
