// Tests that depend on addresses, or on address space. Each name starts with the expected result.
#include <array>
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <heddle/heddle.hpp>
#include <mutex>
#include <thread>
#include <vector>

namespace {

std::array<std::mutex, 61> stripes;
int balance = 0;

/// One step for each of some bits of the address.
void walk(const void* address) {
  for (auto rest = reinterpret_cast<std::uintptr_t>(address); rest != 0; rest /= stripes.size())
    const std::lock_guard lock(stripes[rest % stripes.size()]);
}

void allocateOnThread(std::size_t bytes, bool granted) {
  std::thread([=] {
    void* volatile block = std::malloc(bytes);
    assert((block != nullptr) == granted);
    std::free(block);
  }).join();
}

}  // namespace

HEDDLE_TEST("verified: locks striped by the addresses of a global and of a library's data") {
  std::thread other([] {});
  walk(&balance);
  walk(stdout);
  other.join();
}

HEDDLE_TEST("assertion: a lost update after striped locks") {
  std::atomic<int> counter{0};
  std::thread other([&] { counter = counter + 1; });
  walk(&balance);
  counter = counter + 1;
  other.join();
  assert(counter == 2);
}

HEDDLE_TEST("verified: forty threads with heaps") {
  std::vector<std::jthread> threads(40);
  for (std::jthread& thread : threads) thread = std::jthread([] { std::vector<char>().reserve(1 << 20); });
}

HEDDLE_TEST("verified: a large block") { allocateOnThread(std::size_t{400} << 20, true); }
HEDDLE_TEST("verified: a block that no machine grants") { allocateOnThread(std::size_t{1} << 60, false); }
HEDDLE_TEST("error: a block past the limit") { allocateOnThread(std::size_t{600} << 20, true); }
