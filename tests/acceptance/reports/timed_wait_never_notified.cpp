// Nobody notifies the condition variable, but the wait has a deadline:
// it times out and the join returns.
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

std::mutex guard;
std::condition_variable changed;
bool replied = false;

int main() {
  bool got_reply = true;
  std::thread client([&] {
    std::unique_lock lock(guard);
    got_reply = changed.wait_for(lock, std::chrono::milliseconds(5), [] { return replied; });
  });
  client.join();
  assert(!got_reply);
}
