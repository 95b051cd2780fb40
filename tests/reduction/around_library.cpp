// The critical sections seem not to conflict, since what they share is in code without hooks.
#include <mutex>

#include "rarely.hpp"

extern "C" int takeTicket();

int main() {
  static std::mutex mutex;
  static std::array<int, 3> tickets;
  runThree([](int index) { tickets[index] = (std::lock_guard{mutex}, takeTicket()); });
  assert(tickets[0] == 0);
}
