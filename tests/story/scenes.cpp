// One bug for each first argument. The tests find a line by the name in its comment.
#include <atomic>
#include <boost/crc.hpp>
#include <cassert>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

std::atomic<int> counter;
std::mutex first, second;

template <typename Body>
void together(int count, const Body& body) {
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

// A stale read would save a turn.
void lostUpdate() {
  together(
      2, [](int) { counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); });
  assert(counter == 2);
}

// A spurious wake-up would save several.
void stolenItem() {
  std::condition_variable filled;
  int items = 0;
  together(3, [&](int index) {
    std::unique_lock lock(first);
    if (index == 0) {
      items = 1;
      filled.notify_one();
      filled.wait(lock, [&] { return items == 0; });
      items = 1;
    } else {
      if (items == 0) filled.wait(lock);
      assert(items-- == 1);
    }
    filled.notify_all();
  });
}

void lockCycle() {
  together(2, [](int index) {
    const std::lock_guard outer(index == 0 ? first : second);
    const std::lock_guard inner(index == 0 ? second : first);  // inner
  });
}

void raceInLibrary() {
  static boost::crc_32_type checksum;
  together(2, [](int index) { checksum.process_byte(index); });  // checksum
}

// Far too many schedules to search. Only thread 0's increments are not atomic.
void longSchedule() {
  together(6, [](int index) {
    for (int round = 0; round < 40; ++round) {
      index == 0 && round == 20 ? counter.store(counter.load() + 1) : void(++counter);  // increment
    }
  });
  assert(counter == 6 * 40);
}

void alwaysWrong(int rounds) {
  together(6, [=](int) {
    for (int round = 0; round < rounds; ++round) ++counter;
  });
  assert(counter == 0);  // wrong
}

struct Service {
  std::atomic<bool> stopping = false;
  std::thread worker{[this] { stopping.wait(false); }};

  ~Service() {
    stopping = true;
    worker.join();
  }
};

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, void (*)()> scenes = {
      {"lost-update", lostUpdate},
      {"stolen-item", stolenItem},
      {"lock-cycle", lockCycle},
      {"race-in-library", raceInLibrary},
      {"long-schedule", longSchedule},
      {"always-wrong", [] { alwaysWrong(50); }},
      {"always-wrong-at-length", [] { alwaysWrong(1200); }},
      {"after-main", [] { static Service service; }},
  };
  scenes.at(arguments[1])();
}
