// Futures, exceptions, one-time initialisation, thread-local storage, coroutines, exit and time.
#include <coroutine>
#include <cstdlib>
#include <future>
#include <random>
#include <stdexcept>
#include <vector>

#include "together.hpp"

HEDDLE_TEST("promise and shared future") {
  std::promise<int> promise;
  const std::shared_future<int> future = promise.get_future();
  int data = 0;
  const auto read = [&] { assert(future.get() == 7 && data == 1); };
  together(read, read, [&] {
    data = 1;
    promise.set_value(7);
  });
}

HEDDLE_TEST("shared future, read by a rule") {
  std::promise<int> promise;
  const std::shared_future<int> future = promise.get_future();
  HEDDLE_ALWAYS(future.wait_for(0s) != std::future_status::ready || future.get() == 1);
  together([&] { promise.set_value(1); });
}

HEDDLE_TEST("promise, never kept") {
  std::promise<int> promise;
  promise.get_future().get();  // expect: deadlock
}

HEDDLE_TEST("promise, kept twice") {
  std::promise<int> promise;
  twice([&] { promise.set_value(1); });  // expect: exception
}

HEDDLE_TEST("promise, kept at thread exit") {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  together([&] { promise.set_value_at_thread_exit(3); }, [&] { assert(future.get() == 3); });
}

int answer() { return 42; }

HEDDLE_TEST("async, polled") {
  std::future<int> future = std::async(std::launch::async, answer);
  while (future.wait_for(1ms) != std::future_status::ready) {
  }
  assert(future.get() == 42);
}

HEDDLE_TEST("async, assumed to be quick") {
  const std::future<int> future = std::async(std::launch::async, answer);
  assert(future.wait_for(1s) == std::future_status::ready);  // expect: assertion
}

HEDDLE_TEST("exception through a future") {
  const std::shared_future<int> future = std::async(
      std::launch::async, +[]() -> int { throw std::runtime_error("no"); });
  twice([&] {
    try {
      future.get();
      assert(false);
    } catch (const std::runtime_error& error) {
      assert(*error.what() == 'n');
    }
  });
}

HEDDLE_TEST("exception, copied to each thread") {
  std::array<std::thread, 2> threads;
  {
    const std::runtime_error error("shared text");
    for (std::thread& thread : threads) thread = std::thread([error] { assert(*error.what() == 's'); });
  }
  for (std::thread& thread : threads) thread.join();
}

HEDDLE_TEST("exceptions in flight on two threads") {
  std::atomic<int> next = 0;
  twice([&] {
    const int own = next++;
    try {
      try {
        throw int{own};
      } catch (...) {
        ++next;
        throw;
      }
    } catch (int caught) {
      assert(caught == own && std::uncaught_exceptions() == 0);
    }
  });
}

HEDDLE_TEST("exception, uncaught") {
  // says: uncaught std::logic_error: oops
  together([] { throw std::logic_error("oops"); });  // expect: exception
}

HEDDLE_TEST("call_once, whose first attempt throws") {
  std::once_flag once;
  int attempts = 0;
  twice([&] {
    try {
      std::call_once(once, [&] {
        if (++attempts == 1) throw 0;
      });
      assert(attempts == 2);
    } catch (int) {
      return;
    }
  });
  assert(attempts == 2);
}

HEDDLE_TEST("call_once, with a flag each") {
  int value = 0;
  twice([&] {
    std::once_flag once;
    std::call_once(once, [&] { ++value; });  // expect: data-race
  });
}

HEDDLE_TEST("local static") {
  std::atomic<int> made = 0;
  twice([&] {
    static const std::vector<int> table(1, ++made);
    assert(table[0] == 1);
  });
}

HEDDLE_TEST("local static, changed later") {
  twice([] {
    static int calls = answer();
    ++calls;  // expect: data-race
  });
}

int flushed = 0;
struct Tally {
  int count = 0;
  ~Tally() { flushed += count; }
};
thread_local Tally tally;

HEDDLE_TEST("thread_local destructors") {
  const auto work = [] { assert(++tally.count == 1); };
  together(work);
  together(
      work, [] { errno = EDOM, std::this_thread::yield(), assert(errno == EDOM); }, [] { errno = 0; });
  assert(flushed == 2 && tally.count == 0);
}

HEDDLE_TEST("thread_local destructors race") {
  struct Counted {
    ~Counted() { ++flushed; }  // expect: data-race
  };
  twice([] { static thread_local const Counted counted; });
}

void spinForEver() {
  while (true) std::this_thread::sleep_for(1s);
}

HEDDLE_TEST("detached thread, still running at exit") { std::thread(spinForEver).detach(); }

HEDDLE_TEST("detached thread, outliving a static") {
  static const std::vector<int> table(1);
  std::thread(+[] { assert(table[0] == 0); }).detach();  // expect: use-after-free
}

HEDDLE_TEST("joinable thread, destroyed") {
  const std::thread thread(+[] {});
}  // expect: exception

HEDDLE_TEST("exit from a thread") {
  together([] { std::exit(0); }, &spinForEver);
  assert(false);
}

HEDDLE_TEST("exit from a thread, with a status") {
  std::atomic<int> status = 0;
  together([&] { std::exit(status); }, [&] { status = 3; });  // expect: exit
}

struct Job {
  // NOLINTBEGIN(readability-identifier-naming): the language names these.
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  // NOLINTEND(readability-identifier-naming)
  std::coroutine_handle<> handle;
};

HEDDLE_TEST("coroutine, resumed on another thread") {
  int result = 0;
  const Job job = [](int& out) -> Job {
    const int before = answer();
    co_await std::suspend_always{};
    out = before;
  }(result);
  together([&] { job.handle.resume(); });
  assert(result == 42);
}

HEDDLE_TEST("coroutine, outliving its argument") {
  auto* result = new int;
  const Job job = [](int& out) -> Job {
    co_await std::suspend_always{};
    out = 1;  // expect: use-after-free
  }(*result);
  together([&] { delete result; }, [&] { job.handle.resume(); });  // expect: use-after-free
}

HEDDLE_TEST("clocks") {
  // options: --stalls 0
  using Clock = std::chrono::steady_clock;
  const auto begin = Clock::now();
  together([&] { std::this_thread::sleep_for(24h); }, [&] { std::this_thread::sleep_until(begin + 1h); });
  assert(Clock::now() - begin >= 24h && Clock::now() - begin < 25h);
  const auto wall = std::chrono::system_clock::now();
  std::this_thread::sleep_until(wall + 1s);
  assert(std::chrono::system_clock::now() >= wall + 1s);
}

HEDDLE_TEST("clocks, a periodic task") {
  using Clock = std::chrono::steady_clock;
  const auto begin = Clock::now();
  together([&] {
    for (int tick = 1; tick <= 10; ++tick) std::this_thread::sleep_until(begin + tick * 1s);
  });
  assert(Clock::now() - begin >= 10s);
}

HEDDLE_TEST("sleeping orders nothing") {
  std::atomic<bool> done = false;
  together([&] { done = true; },
           [&] {
             std::this_thread::sleep_for(1h);
             assert(done);  // expect: assertion
           });
}

HEDDLE_TEST("random_device") {
  std::atomic<unsigned> last = 0;
  twice([&] {
    std::random_device device;
    const unsigned drawn = device();
    assert(last.exchange(drawn) != drawn);
  });
}

HEDDLE_TEST("three hundred threads") {
  std::array<int, 300> parts{};
  std::vector<std::thread> threads;
  threads.reserve(parts.size());
  for (int& part : parts) threads.emplace_back([&part] { part = 1; });
  for (std::thread& thread : threads) thread.join();
  for (const int part : parts) assert(part == 1);
}

HEDDLE_TEST("a long run") {
  twice([] {
    std::atomic<int> own = 0;
    for (int step = 0; step < 20'000; ++step) ++own;
    assert(own == 20'000);
  });
}
