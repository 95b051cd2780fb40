// A list is counted under one hold of its lock and copied under another, so one schedule writes past the new
// block. Right answer: a heap overflow with -DBUG, verified without.
#include <algorithm>
#include <cassert>
#include <list>
#include <mutex>
#include <thread>
std::mutex mutex;
std::list<long> peers{1, 2};
int main() {
  std::thread other([] {
    std::lock_guard lock(mutex);
    peers.push_back(3);
  });
  std::unique_lock lock(mutex);
  long* copy = new long[peers.size()];
#ifdef BUG
  lock.unlock(), lock.lock();
#endif
  std::copy(peers.begin(), peers.end(), copy);
  lock.unlock();
  other.join();
  assert(copy[0] == 1);
  delete[] copy;
}
