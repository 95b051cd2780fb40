// A worker's cache is keyed by an object's address and purged by a message, so a new object at the same
// address hits the old entry. Right answer: assertion with -DBUG (malloc hands the address out again),
// verified without.
#include <cassert>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

std::mutex mutex;
std::vector<uintptr_t> purges;
uintptr_t lastSerial;

struct Group {
  int setting;
  uintptr_t serial = ++lastSerial;
  explicit Group(int setting) : setting(setting) {}
  ~Group() { purges.push_back(key()); }
#ifdef BUG
  uintptr_t key() const { return reinterpret_cast<uintptr_t>(this); }
#else
  uintptr_t key() const { return serial; }
#endif
};

std::unique_ptr<Group> current;
thread_local std::map<uintptr_t, int> cache;

void handleMessages() {
  std::lock_guard lock(mutex);
  for (uintptr_t key : purges) cache.erase(key);
  purges.clear();
}

void handleRequest() {
  std::lock_guard lock(mutex);
  int setting = cache.try_emplace(current->key(), current->setting).first->second;
  assert(setting == current->setting);
}

int main() {
  current = std::make_unique<Group>(1);
  std::thread worker([] {
    for (int turn = 0; turn < 2; turn++) handleMessages(), handleRequest();
  });
  {
    std::lock_guard lock(mutex);
    current.reset();
    current = std::make_unique<Group>(2);
  }
  worker.join();
}
