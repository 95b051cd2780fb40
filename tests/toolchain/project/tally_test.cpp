#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

extern "C" {
#include "counting/tally.h"
}

HEDDLE_TEST("two [threads]; any order") {
  std::thread other(tally_add);
  tally_add();
  other.join();
  assert(tally_total() == 2);
}

// As a glob, this name would match the one above too.
HEDDLE_TEST("two*") {
  tally_add();
  tally_add();
  assert(tally_total() == 2);
}
