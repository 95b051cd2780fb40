// What runs when a thread or the program ends early.
// glibc gives code without exceptions, as in C, cleanup handlers that are reached by longjmp.
#undef __EXCEPTIONS
#include <pthread.h>

#include <cstdlib>

#include "together.hpp"

namespace {

int order = 0;

struct Guard {
  int digit;
  ~Guard() { order = 10 * order + digit; }
};

[[gnu::noinline]] void exitUnderGuard() {
  const Guard guard{1};
  pthread_exit(nullptr);
}

[[gnu::noinline]] void callUnderHandler(void (*body)()) {
  pthread_cleanup_push([](void*) { order = 10 * order + 2; }, nullptr);
  body();
  pthread_cleanup_pop(0);
}

}  // namespace

HEDDLE_TEST("destructors and C's handlers run from the inside out") {
  together([] {
    const Guard guard{3};
    callUnderHandler(exitUnderGuard);
  });
  assert(order == 123);
}

HEDDLE_TEST("a handler swallows the unwinding") {
  // says: does not rethrow it
  together([] {
    try {
      exitUnderGuard();
    } catch (...) {
    }  // expect: crash
  });
}

HEDDLE_TEST("quick_exit runs its own handlers and no others") {
  std::atexit([] { assert(false); });
  std::at_quick_exit([] { assert(order == 1); });
  std::at_quick_exit([] { ++order; });
  std::quick_exit(0);
}

HEDDLE_TEST("a handler of quick_exit beside a thread") {
  std::at_quick_exit([] { ++order; });    // expect: data-race
  std::thread([] { ++order; }).detach();  // expect: data-race
  std::quick_exit(0);
}

HEDDLE_TEST("on_exit is given the status, in its turn") {
  // options: --ignore exit
  std::atexit([] { assert(order == 7); });
  on_exit([](int status, void* sum) { *static_cast<int*>(sum) += status; }, &order);
  std::at_quick_exit([] { assert(false); });
  std::exit(7);
}
