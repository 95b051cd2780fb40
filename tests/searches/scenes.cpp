// Programs for the state search, chosen by the first argument.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;
using Clock = std::chrono::steady_clock;

std::atomic<int> first, second;
std::mutex mutex;
int total;

template <typename Body>
void together(int count, Body body) {
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

void countUnderLock(int index) {
  for (int round = 0; round < 6; ++round) {
    const std::lock_guard lock(mutex);
    total += index;
  }
}

void countBlindly(int index) {
  for (int round = 0; round < 9; ++round) first += index;
}

void takeTurns(int index) {
  for (int round = 0; round < 2; ++round) {
    for (int turn = 0; (turn = first.load(memory_order_acquire)) % 3 != index;)
      first.wait(turn, memory_order_acquire);
    ++total;
    first.fetch_add(1, memory_order_release);
    first.notify_all();
  }
}

// A waiter may read any old number, and goes round again.
void takeTickets(int /*index*/) {
  for (int round = 0; round < 2; ++round) {
    const int ticket = first.fetch_add(1, memory_order_relaxed);
    while (second.load(memory_order_acquire) != ticket) std::this_thread::yield();
    ++total;
    second.store(ticket + 1, memory_order_release);
  }
}

// One thread may lock and unlock any number of times before the other has seen any of it.
void tryUntilDone(int index) {
  while (first.load(memory_order_relaxed) != 2) {
    const std::unique_lock lock(mutex, std::try_to_lock);
    if (lock && total == index) first.store(++total, memory_order_relaxed);
  }
}

void backOff(int /*index*/) {
  for (int tries = 0; first.exchange(1, memory_order_acquire) != 0; ++tries) {
    if (tries > 16) std::this_thread::yield();
  }
  ++total;
  first.store(0, memory_order_release);
}

void publishPointers() {
  std::atomic<std::shared_ptr<int>> latest(std::make_shared<int>(0));
  together(2, [&](int index) {
    if (index == 0) latest = std::make_shared<int>(1);
    assert(*latest.load() >= 1 - index);
  });
}

// One stall refills the bucket once.
void limitRate(int most) {
  auto filled = Clock::now();
  int tokens = 2;
  together(3, [&](int /*index*/) {
    for (int round = 0; round < 3; ++round) {
      const std::lock_guard lock(mutex);
      if (const auto now = Clock::now(); now - filled > std::chrono::seconds(1)) {
        filled = now;
        tokens = 2;
      }
      if (tokens > 0) --tokens, ++total;
    }
  });
  assert(total <= most);
}

// Both ways lead to one state, and only one of them minds a stall.
void readAtEitherSite(int index) {
  const auto start = Clock::now();
  if (index == 0) return assert(Clock::now() > start);
  bool isLate = false;
  if (heddle::choose(2) == 0) {
    static_cast<void>(Clock::now());
  } else {
    isLate = Clock::now() - start > std::chrono::seconds(1);
  }
  heddle::choose(2);
  assert(!isLate);
}

void timePolling(int index) {
  if (index == 0) return first.store(1);
  const auto start = Clock::now();
  while (first == 0) std::this_thread::sleep_for(std::chrono::seconds(1));
  if (Clock::now() - start > std::chrono::seconds(3)) ++second;
}

// Every order is a state, and the search meets this one late.
bool hasRareOrder() {
  static const pid_t process = getpid();
  static unsigned history = 0;
  together(3, [](int index) {
    for (int round = 0; round < 4; ++round) {
      const std::lock_guard lock(mutex);
      history = history * 4 + index + 1;
      assert(getpid() == process);
    }
  });
  return history == 0b10'11'01'01'11'10'01'11'10'10'01'11;
}

void logToFile() {
  FILE* file = std::tmpfile();
  together(3, [file](int /*index*/) {
    for (int round = 0; round < 4; ++round) {
      const std::lock_guard lock(mutex);
      std::fputs("line\n", file);
      std::fflush(file);
    }
  });
  std::fclose(file);
}

// The assertion fails only once all the tries have.
void giveUpSpinning(int index) {
  if (index == 0) return first.store(1);
  for (int tries = 0; tries < 40; ++tries) {
    if (first.load() == 1) return;
  }
  assert(first.load() == 0);
}

void passMessage(int index) {
  if (index == 0) {
    first.store(1, memory_order_relaxed);
    second.store(1, memory_order_relaxed);
  } else if (second.load(memory_order_relaxed) == 1) {
    assert(first.load(memory_order_relaxed) == 1);
  }
}

// No iteration leaves it as it was, and yet it has only three states.
void cycleThroughPhases(int index) {
  if (index == 0) return first.store(1);
  for (int phase = 0; first.load() == 0; phase = (phase + 1) % 3) second.store(phase);
}

// Two threads return different values, which nothing holds until they are joined.
void joinResults() {
  pthread_t reader{};
  pthread_create(
      &reader, nullptr, [](void*) -> void* { return first.load() == 1 ? &total : nullptr; }, nullptr);
  const std::jthread writer([] { first = 1; });
  void* result = nullptr;
  pthread_join(reader, &result);
  assert(result == nullptr);
}

// The exchange succeeds in every interleaving. One that fails is a relaxed load, which may be stale.
void exchangeAfterStore(int index) {
  static std::atomic<bool> sawZero;
  if (index == 0) {
    first = 1;
    if (second == 0) sawZero.store(true, memory_order_relaxed);
    return;
  }
  second = 1;
  if (int expected = 1; sawZero.load(memory_order_relaxed))
    assert(first.compare_exchange_strong(expected, 2, std::memory_order_seq_cst, memory_order_relaxed));
}

// The two vectors change places in each lap, so none ends as it began.
void swapBuffers() {
  std::condition_variable isFull;
  std::vector<int> front;
  bool isDone = false;
  std::jthread writer([&] {
    std::vector<int> back;
    for (bool isLast = false; !isLast; total += static_cast<int>(back.size()), back.clear()) {
      std::unique_lock lock(mutex);
      isFull.wait_for(lock, std::chrono::seconds(1), [&] { return isDone || front.size() >= 2; });
      back.swap(front);
      isLast = isDone;
    }
  });
  together(2, [&](int index) {
    for (int round = 0; round < 2; ++round)
      std::lock_guard{mutex}, front.push_back(index), isFull.notify_one();
  });
  std::lock_guard{mutex}, isDone = true, isFull.notify_one();
  writer.join();
  assert(total == 4);
}

void waitAndMeasure() {
  std::condition_variable isDone;
  const auto start = Clock::now();
  const std::jthread waiter([&] {
    for (std::unique_lock lock(mutex); total == 0;) {
      const auto now = Clock::now();
      assert((now - start) / std::chrono::minutes(1) != 7);
      isDone.wait_until(lock, now + std::chrono::seconds(1));
    }
  });
  std::lock_guard{mutex}, total = 1, isDone.notify_one();
}

void countForEver(int /*index*/) {
  static std::atomic<unsigned long> count;
  while (count++ != 1UL << 60) continue;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string_view scene = arguments[1];
  if (scene == "locked") together(4, countUnderLock);
  if (scene == "blind") together(4, countBlindly);
  if (scene == "turns") together(3, takeTurns);
  if (scene == "tickets") together(3, takeTickets);
  if (scene == "tries") together(2, tryUntilDone);
  if (scene == "back-off") together(3, backOff);
  if (scene == "pointers") publishPointers();
  if (scene == "rate") limitRate(4);
  if (scene == "too fast") limitRate(3);
  if (scene == "rare") assert(!hasRareOrder());
  if (scene == "removal") assert(!hasRareOrder() || unlink("data") != 0);
  if (const pid_t parent = getppid(); scene == "parent") assert(!hasRareOrder() || getppid() != parent);
  if (scene == "either clock") together(2, readAtEitherSite);
  if (scene == "late removal") assert(heddle::choose(2) == 0 || unlink("data") != 0);
  if (scene == "polled") together(2, timePolling);
  if (scene == "log") logToFile();
  if (scene == "spin") together(2, giveUpSpinning);
  if (scene == "message") together(2, passMessage);
  if (scene == "phases") together(2, cycleThroughPhases);
  if (scene == "failure order") together(2, exchangeAfterStore);
  if (scene == "double buffer") swapBuffers();
  if (scene == "measured wait") waitAndMeasure();
  if (scene == "endless") together(2, countForEver);
  if (scene == "results") joinResults();
}
