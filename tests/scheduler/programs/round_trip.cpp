// Bugs that the default schedule misses. The test pastes explorer's lines where it says PASTE.
#include <DeterministicConcurrency>
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <heddle/heddle.hpp>
#include <string>

using namespace DeterministicConcurrency;

std::atomic<int> x{0};
std::atomic<int> y{0};
int plain = 0;
std::mutex first;
std::mutex second;
std::condition_variable changed;

void lostUpdate(thread_context* /*context*/) { x = x + 1; }

void staleCopy(thread_context* context) {
  const int copy = plain;
  context->switchContext();
  plain = copy + 1;
}

void racyIncrement(thread_context* /*context*/) { ++plain; }

void lockBoth(thread_context* /*context*/, std::mutex* outer, std::mutex* inner) {
  const std::lock_guard one(*outer);
  const std::lock_guard two(*inner);
}

void publish(thread_context* /*context*/) {
  x.store(1, std::memory_order_relaxed);
  y.store(1, std::memory_order_relaxed);
}

void expectPublished(thread_context* /*context*/) {
  if (y.load(std::memory_order_relaxed) == 1) assert(x.load(std::memory_order_relaxed) == 1);
}

void writeThenFlag(thread_context* /*context*/) {
  plain = 1;
  y.store(1, std::memory_order_relaxed);
  y.store(2, std::memory_order_relaxed);
}

void readIfFlagged(thread_context* /*context*/) {
  if (y.load(std::memory_order_relaxed) == 1) assert(plain == 1);
}

void waitOnce(thread_context* /*context*/) {
  std::unique_lock guard(first);
  if (plain == 0) changed.wait(guard);
  assert(plain == 1);
}

void announce(thread_context* /*context*/) {
  const std::lock_guard guard(first);
  plain = 1;
  changed.notify_all();
}

void chooseThenExchangeTwice(thread_context* /*context*/) {
  int expected = 0;
  if (heddle::choose(3) == 2 && x.compare_exchange_weak(expected, 0))
    assert(x.compare_exchange_weak(expected, 1));
}

void lockThenCount(thread_context* /*context*/) {
  first.lock();
  first.unlock();
  ++y;
}

void storeThenTry(thread_context* /*context*/) {
  y = 2;
  if (first.try_lock()) return first.unlock();
  plain = 1;
}

void exchangeOnce(thread_context* /*context*/) {
  int expected = 0;
  x.compare_exchange_weak(expected, 1);
}

void idle(thread_context* /*context*/) {}

int main(int /*count*/, char** arguments) {
  const std::string bug = arguments[1];
  if (bug == "update") {
    auto sch = make_UserControlledScheduler(std::tuple{&lostUpdate}, std::tuple{&lostUpdate});
    // PASTE update
    sch.joinAll();
    assert(x == 2);
  } else if (bug == "explicit") {
    auto sch = make_UserControlledScheduler(std::tuple{&staleCopy}, std::tuple{&staleCopy});
    // PASTE explicit
    sch.joinAll();
    assert(plain == 2);
  } else if (bug == "racy") {
    auto sch = make_UserControlledScheduler(std::tuple{&racyIncrement}, std::tuple{&racyIncrement});
    // PASTE racy
    sch.joinAll();
    assert(plain == 2);
  } else if (bug == "deadlock") {
    auto sch = make_UserControlledScheduler(std::tuple{&lockBoth, &first, &second},
                                            std::tuple{&lockBoth, &second, &first});
    // PASTE deadlock
    sch.joinAll();
  } else if (bug == "stale") {
    auto sch = make_UserControlledScheduler(std::tuple{&expectPublished}, std::tuple{&publish});
    // PASTE stale
    sch.joinAll();
  } else if (bug == "race") {
    auto sch = make_UserControlledScheduler(std::tuple{&readIfFlagged}, std::tuple{&writeThenFlag});
    // PASTE race
    sch.joinAll();
  } else if (bug == "spurious") {
    auto sch = make_UserControlledScheduler(std::tuple{&announce}, std::tuple{&waitOnce});
    // PASTE spurious
    sch.joinAll();
  } else if (bug == "choice") {
    auto sch = make_UserControlledScheduler(std::tuple{&idle}, std::tuple{&chooseThenExchangeTwice});
    // PASTE choice
    sch.joinAll();
  } else if (bug == "proceed") {
    auto sch = make_UserControlledScheduler(std::tuple{&lostUpdate}, std::tuple{&lostUpdate});
    sch.proceed(0, 1);
    // PASTE proceed
    sch.joinAll();
    assert(x == 2);
  } else if (bug == "try") {
    auto sch = make_UserControlledScheduler(std::tuple{&lockThenCount}, std::tuple{&storeThenTry});
    // PASTE try
    sch.joinAll();
    assert(plain == 0 || y != 2);
  } else if (bug == "written") {
    auto sch = make_UserControlledScheduler(std::tuple{&exchangeOnce});
    // PASTE written
    sch.switchContextTo(0);
    assert(x == 1);
  } else if (bug == "gap") {
    const int expected = 2 + heddle::choose(2);
    auto sch = make_UserControlledScheduler(std::tuple{&lostUpdate}, std::tuple{&idle});
    sch.joinAll();
    assert(x + 1 == expected);
  } else if (bug == "prefix") {
    // An earlier scheduler makes the threads' numbers differ from their indices.
    make_UserControlledScheduler(std::tuple{&idle}).joinAll();
    const auto late = [](thread_context* context) {
      context->switchContext();
      lostUpdate(context);
    };
    auto sch = make_UserControlledScheduler(std::tuple{late}, std::tuple{&idle}, std::tuple{late});
    sch.switchContextTo(2, 1);
    // PASTE prefix
    sch.joinAll();
    assert(x == 2);
  }
}
