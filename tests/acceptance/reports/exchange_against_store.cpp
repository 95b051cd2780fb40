// A relaxed store cannot fall between the two halves of an exchange:
// the letter is either collected or still in the box, never lost.
#include <atomic>
#include <cassert>
#include <thread>

constexpr int kEmpty = 0;
constexpr int kLetter = 7;
std::atomic<int> box{kEmpty};

int main() {
  int collected = kEmpty;
  std::thread sender([] { box.store(kLetter, std::memory_order_relaxed); });
  std::thread collector([&] { collected = box.exchange(kEmpty, std::memory_order_relaxed); });
  sender.join();
  collector.join();
  const int remaining = box.load(std::memory_order_relaxed);
  assert(collected + remaining == kLetter);
}
