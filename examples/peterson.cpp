// Peterson's lock for two threads.
//
// The bug: release and acquire let a thread's load overtake its own earlier store. Each thread then sees the
// other's flag still down, and both enter. x86 does this too.
#include <array>
#include <atomic>
#include <cassert>
#include <thread>

#ifdef BUG
constexpr auto kStore = std::memory_order_release;
constexpr auto kLoad = std::memory_order_acquire;
#else
constexpr auto kStore = std::memory_order_seq_cst;
constexpr auto kLoad = std::memory_order_seq_cst;
#endif

std::array<std::atomic<bool>, 2> wants;
std::atomic<int> turn;
int balance = 0;

void deposit(int self) {
  const int other = 1 - self;
  wants[self].store(true, kStore);
  turn.store(other, kStore);
  while (wants[other].load(kLoad) && turn.load(kLoad) == other) std::this_thread::yield();
  balance += 10;
  wants[self].store(false, std::memory_order_release);
}

int main() {
  std::thread first(deposit, 0), second(deposit, 1);
  first.join();
  second.join();
  assert(balance == 20);
}
