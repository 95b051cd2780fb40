// Barriers whose arrivals need no order, and near misses in which a thread can tell it.
#include <pthread.h>

#include <barrier>
#include <memory>

#include "rarely.hpp"

namespace {

pthread_barrier_t posix;
std::array<int, 3> cells;

template <typename Meet>
void passCells(Meet meet) {
  runThree([=](int index) {
    for (int phase = 1; phase <= 2; ++phase) {
      cells[index] = phase;
      meet();
      assert(cells[(index + 1) % 3] == phase);
      meet();
    }
  });
}

void meetOnce(int /*index*/) { pthread_barrier_wait(&posix); }

/// It knows of no other thread's choice, so one of its executions has the order of the first.
template <typename Body>
void runWithChoice(Body body) {
  pthread_barrier_init(&posix, nullptr, 3);
  const bool isRare = heddle::choose(2) == 1;
  runThree([=](int index) { body(index, isRare); });
}

}  // namespace

HEDDLE_TEST("verified: POSIX") {
  pthread_barrier_init(&posix, nullptr, 3);
  passCells([] { pthread_barrier_wait(&posix); });
  pthread_barrier_destroy(&posix);
}

HEDDLE_TEST("verified: standard") {
  std::barrier barrier(3);
  runThree([&](int index) {
    cells[index] = 1;
    barrier.arrive_and_wait();
    assert(cells[(index + 1) % 3] == 1);
  });
}

HEDDLE_TEST("assertion: threads go on in any order") {
  static std::atomic<int> tickets;
  runWithChoice([](int index, bool /*isRare*/) {
    meetOnce(index);
    assert(tickets++ != 2 - index || index == 1);
  });
}

HEDDLE_TEST("assertion: a thread asks whether it was the last") {
  runWithChoice([](int index, bool isRare) {
    isRare ? assert(pthread_barrier_wait(&posix) == 0 || index == 2) : meetOnce(index);
  });
}

HEDDLE_TEST("assertion: a completion knows its thread") {
  static thread_local int self;
  std::barrier barrier(3, []() noexcept { assert(self != 1); });
  runThree([&](int index) {
    self = index;
    barrier.arrive_and_wait();
  });
}

HEDDLE_TEST("deadlock: a fourth thread takes a place") {
  runWithChoice([](int index, bool isRare) {
    isRare&& index == 0 ? std::thread(meetOnce, 3).detach() : void();
    meetOnce(index);
  });
}

HEDDLE_TEST("deadlock: a thread stays away") {
  runWithChoice([](int index, bool isRare) { isRare&& index == 0 ? void() : meetOnce(index); });
}

HEDDLE_TEST("misuse: it is destroyed while a thread waits") {
  pthread_barrier_init(&posix, nullptr, 2);
  const bool isRare = heddle::choose(2) == 1;
  std::thread late(meetOnce, 1);
  if (isRare) return late.detach(), std::this_thread::yield(), void(pthread_barrier_destroy(&posix));
  meetOnce(0);
  late.join();
}

HEDDLE_TEST("verified: a thread drops out") {
  std::barrier barrier(2);
  const bool drops = heddle::choose(2) == 1;
  const std::jthread other([&] { barrier.arrive_and_wait(), barrier.arrive_and_wait(); });
  barrier.arrive_and_wait();
  drops ? barrier.arrive_and_drop() : barrier.arrive_and_wait();
}

HEDDLE_TEST("use-after-free: a standard one is freed as the others leave") {
  auto* barrier = new std::barrier<>(2);
  const bool isEarly = heddle::choose(2) == 1;
  std::thread other([=] { barrier->arrive_and_wait(); });
  barrier->arrive_and_wait();
  if (isEarly) delete barrier;
  other.join();
  if (!isEarly) delete barrier;
}

HEDDLE_TEST("verified: identical threads beside it") {
  static std::atomic<int> tickets;
  pthread_barrier_init(&posix, nullptr, 2);
  const std::jthread other(meetOnce, 1);
  meetOnce(0);
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) thread = std::thread([] { assert(tickets++ < 4); });
  for (std::thread& thread : threads) thread.join();
}
