// Stacks of the test's own making.
#include <ucontext.h>

#include <boost/context/fiber.hpp>
#include <cstdlib>

#include "together.hpp"

namespace {

using boost::context::fiber;

std::atomic<int> shared;

struct Coroutine {
  template <typename... Arguments>
  explicit Coroutine(void (*body)(Coroutine*, Arguments...), Arguments... arguments) {
    getcontext(&own);
    own.uc_stack = {.ss_sp = std::malloc(8192), .ss_size = 8192};
    own.uc_link = &caller;
    makecontext(&own, reinterpret_cast<void (*)()>(body), 1 + sizeof...(arguments), this, arguments...);
  }
  ~Coroutine() { std::free(own.uc_stack.ss_sp); }

  void resume() { swapcontext(&caller, &own); }
  void yield() { swapcontext(&own, &caller); }

  ucontext_t own, caller;
};

}  // namespace

HEDDLE_TEST("an update is lost across a switch") {
  twice([] {
    Coroutine task(+[](Coroutine* self) {
      const int seen = shared;
      self->yield();
      shared = seen + 1;
    });
    task.resume(), task.resume();
  });
  assert(shared == 2);  // expect: assertion
}

HEDDLE_TEST("each execution has a context's locals as they were") {
  twice([] {
    Coroutine task(
        +[](Coroutine* self, int a, int b, int c, int d, int e, int f, int g) {
          volatile int sum = a + b + c + d + e + f + g;
          for (int round = 0; round < 2; ++round) ++shared, sum = sum + 1, self->yield();
          assert(sum == 30 && std::chrono::steady_clock::now().time_since_epoch() > 0s);
        },
        1, 2, 3, 4, 5, 6, 7);
    task.resume(), task.resume(), task.resume();
  });
}

HEDDLE_TEST("a loop is not stuck while its context gets on") {
  Coroutine task(+[](Coroutine* self) {
    for (int round = 0; round < 5; ++round) self->yield();
    shared = 1;
  });
  twice([] {});
  while (shared == 0) task.resume();
}

HEDDLE_TEST("a spin across contexts is a wait") {
  Coroutine task(+[](Coroutine* self) {
    for (;;) self->yield();
  });
  together([] { shared = 1; },
           [&] {
             while (shared == 0) task.resume();
           });
}

HEDDLE_TEST("a stack that was freed is not resumed") {
  Coroutine task(+[](Coroutine* self) { self->yield(); });
  task.resume();
  std::free(std::exchange(task.own.uc_stack.ss_sp, nullptr));
  swapcontext(&task.caller, &task.own);  // expect: use-after-free
}

HEDDLE_TEST("a fiber moves between threads, and is unwound") {
  struct Guard {
    ~Guard() { shared += 10; }
  };
  {
    fiber task([](fiber&& caller) {
      for (const Guard guard;; ++shared) caller = std::move(caller).resume();
      return std::move(caller);
    });
    task = std::move(task).resume();
    together([&] { task = std::move(task).resume(); }, [] { ++shared; });
  }
  assert(shared == 12);
}
