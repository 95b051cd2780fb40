#include <atomic>
#include <cassert>
#include <thread>

std::atomic<int> counter;
void increment() { counter = counter + 1; }

int main() {
  std::thread first(increment), second(increment);
  first.join();
  second.join();
  assert(counter == 2);
}
