// Critical sections that need no order, and near misses in which a thread can tell it.

#include <map>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <sstream>
#include <streambuf>

#include "rarely.hpp"

namespace {

std::mutex mutex, other;
std::array<int, 3> slots;

void fillSlot(int index) {
  const std::lock_guard lock(mutex);
  slots[index] = 1;
}

/// Only the library touches its text.
struct Buffer : std::streambuf {
  std::array<char, 8> text{};
  Buffer() { setp(text.begin(), text.end()); }
};

}  // namespace

HEDDLE_TEST("verified: a slot each") {
  runThree([](int index) { fillSlot(index), fillSlot(index); });
  const std::lock_guard lock(mutex);
  assert(slots[0] + slots[1] + slots[2] == 3);
}

HEDDLE_TEST("verified: readers") {
  static std::shared_mutex shared;
  runThree([](int index) {
    const std::shared_lock lock(shared);
    assert(slots[0] * index == 0);
  });
}

HEDDLE_TEST("verified: a conflict that the lock orders") {
  runAndRarely(fillSlot, [] { fillSlot(1); });
}

HEDDLE_TEST("assertion: a conflict shows the order") {
  runAndRarely(fillSlot, [] {
    const std::lock_guard lock(mutex);
    assert(slots[1] == 1);
  });
}

HEDDLE_TEST("assertion: an attempt fails") {
  runAndRarely(fillSlot, [] { assert(std::unique_lock(mutex, std::try_to_lock).owns_lock()); });
}

HEDDLE_TEST("deadlock: a thread keeps the lock") {
  runAndRarely(fillSlot, [] { mutex.lock(); });
}

HEDDLE_TEST("deadlock: two locks in both orders") {
  static std::atomic<bool> isLate;
  runThree([](int index) {
    fillSlot(index);
    other.lock(), other.unlock();
    if (index == 2) isLate.store(true, kRelaxed);
    if (index == 2 || !isLate.load(kRelaxed)) return;
    const std::lock_guard outer(index == 0 ? mutex : other), inner(index == 0 ? other : mutex);
  });
}

HEDDLE_TEST("livelock: a section waits for a thread that needs the lock") {
  static std::atomic<bool> isFilled;
  const auto fill = [](int index) {
    fillSlot(index);
    if (index == 1) isFilled = true;
  };
  runAndRarely(fill, [] {
    const std::lock_guard lock(mutex);
    while (!isFilled) std::this_thread::yield();
  });
}

HEDDLE_TEST("deadlock: a section waits for a thread that has run before it") {
  static std::binary_semaphore isFilled(0);
  const auto fill = [](int index) {
    fillSlot(index);
    if (index == 0) isFilled.release();
  };
  runAndLastRarely(fill, [] { std::lock_guard{mutex}, isFilled.acquire(); });
}

HEDDLE_TEST("assertion: the library writes what a section reads") {
  static Buffer buffer;
  runThree([](int index) {
    std::ostream stream(&buffer);
    const std::lock_guard lock(mutex);
    stream.put(static_cast<char>('a' + index));
  });
  assert(buffer.text[0] == 'a');
}

HEDDLE_TEST("assertion: the library resets a width") {
  static std::ostringstream stream;
  stream.width(5);
  runThree([](int index) {
    const std::lock_guard lock(mutex);
    if (index == 0) slots[0] = static_cast<int>(stream.width());
    if (index == 1) stream << "a";
  });
  assert(slots[0] == 5);
}

HEDDLE_TEST("assertion: a callee has the library count") {
  int (*volatile const count)() = [] { return std::ios_base::xalloc(); };
  runThree([=](int index) { slots[index] = (std::lock_guard{mutex}, count()); });
  assert(slots[0] < slots[1]);
}

HEDDLE_TEST("assertion: a step through a tree that is swapped") {
  static std::map<int, int> one{{1, 0}, {2, 0}, {3, 0}}, another;
  const auto last = one.find(3);
  runThree([=](int index) {
    const std::lock_guard lock(mutex);
    if (index == 0) slots[0] = static_cast<int>(std::next(last) == one.end());
    if (index == 1) one.swap(another);
  });
  assert(slots[0] == 1);
}

HEDDLE_TEST("verified: look-ups") {
  static const std::map<std::string, int> table{{"a", 0}, {"b", 1}, {"c", 2}};
  runThree([](int index) {
    const std::string key(1, static_cast<char>('a' + index));
    assert((std::lock_guard{mutex}, table.find(key)->second == index));
  });
}

HEDDLE_TEST("verified: a loop that polls under the lock") {
  runAndRarely(fillSlot, [] {
    for (bool isFilled = false; !isFilled;) isFilled = (std::lock_guard{mutex}, slots[1] == 1);
  });
}
