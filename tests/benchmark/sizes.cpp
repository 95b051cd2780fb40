// Tests that are large in one way each. Usage: sizes MODE N
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

std::atomic<long> counter{0};
std::atomic<long> contended{0};
std::mutex mutex;
long plain = 0;
char table[100 << 20];

/// Runs `work` beside another thread, in 20 executions.
template <typename Work>
void beside(Work work) {
  const auto contend = [] {
    for (int step = 0; step < 3; ++step) ++contended;
  };
  const std::jthread other(contend);
  work();
  contend();
}

// Not `jthread`: each one's request to stop may fail spuriously, which makes a run for each thread.
void threadsAtOnce(long count) {
  std::vector<long> slots(count);
  std::vector<std::thread> threads;
  for (long& slot : slots) threads.emplace_back([&slot] { slot = 1; });
  for (std::thread& thread : threads) thread.join();
}

void threadsInTurn(long count) {
  for (long index = 0; index < count; ++index) std::thread([] { ++counter; }).join();
}

void atomicSteps(long count) {
  beside([=] {
    for (long step = 0; step < count; ++step) ++counter;
  });
}

void lockSteps(long count) {
  beside([=] {
    for (long step = 0; step < count; step += 2) {
      const std::lock_guard lock(mutex);
      ++plain;
    }
  });
}

void switches(long count) {
  const auto play = [=](long first) {
    for (long turn = first; turn < count; turn += 2) {
      while (counter != turn) continue;
      counter = turn + 1;
    }
  };
  const std::jthread other(play, 1);
  play(0);
}

void heapFilled(long megabytes) {
  std::vector<char> block;
  beside([&] { block.assign(megabytes << 20, 1); });
}

void heapByWords(long megabytes) {
  auto* words = static_cast<volatile long*>(std::malloc(megabytes << 20));
  beside([=] {
    for (long index = 0; index < megabytes << 17; ++index) words[index] = index;
  });
  std::free(const_cast<long*>(words));
}

void globalFilled(long megabytes) {
  beside([=] { std::memset(table, 1, megabytes << 20); });
}

void heapFreed(long megabytes) {
  beside([=] {
    for (long piece = 0; piece < megabytes * 16; ++piece) plain += std::vector<char>(65536)[piece % 100];
  });
}

void smallBlocks(long count) {
  std::map<long, long> nodes;
  beside([&] {
    for (long key = 0; key < count; ++key) nodes[key] = key;
  });
}

}  // namespace

int main(int count, char** arguments) {
  assert(count == 3);
  const std::map<std::string_view, void (*)(long)> modes{{"threads at once", threadsAtOnce},
                                                         {"threads in turn", threadsInTurn},
                                                         {"atomic steps", atomicSteps},
                                                         {"steps of a lock", lockSteps},
                                                         {"switches", switches},
                                                         {"MB of heap, filled", heapFilled},
                                                         {"MB of heap, word by word", heapByWords},
                                                         {"MB of a global, filled", globalFilled},
                                                         {"MB allocated and freed", heapFreed},
                                                         {"nodes of a map", smallBlocks}};
  modes.at(arguments[1])(std::atol(arguments[2]));
}
