// Each `=> NAME = VALUE` or `=> NAME`, with an optional `@ FUNCTION`, is what its line must print.
#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "probe.hpp"

namespace scenes {

enum class Stage : std::uint8_t { idle, running };
struct Node {
  int value = 0;
  Node* next = nullptr;
};
struct Tagged {
  int slot : 20;
  unsigned tag : 12;
};
struct Base {
  virtual ~Base() = default;
  int id = 1;
};
struct Derived : Base {
  double weight = 0.5;
};
struct Queue {
  std::atomic<unsigned> head{~0U};
  std::array<std::atomic<int>, 4> slots{};
  std::mutex guard;

  [[gnu::noinline]] void lock() {
    const std::unique_lock held(guard, std::try_to_lock);  // => queue.guard @ scenes::Queue::lock
  }
};

}  // namespace scenes

using namespace scenes;

std::atomic<int> counter{-3};
std::atomic<bool> ready{true};
std::atomic<Stage> stage{Stage::running};
std::atomic<Tagged> tagged{{-2, 7}};
Queue queue;
Node nodes[3];
std::atomic<Node*> top{&nodes[1]};
short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
thread_local int perThread = 9;
namespace config {
long limit = 5;
}

[[gnu::noinline]] void globals() {
  static int calls = 4;
  DESCRIBE(counter);         // => counter = -3 @ globals
  DESCRIBE(ready);           // => ready = true
  DESCRIBE(stage);           // => stage = scenes::Stage::running
  DESCRIBE(tagged);          // => tagged = {slot: -2, tag: 7}
  DESCRIBE(queue.head);      // => queue.head = 4294967295
  DESCRIBE(queue.slots[2]);  // => queue.slots[2] = 0
  DESCRIBE(top);             // => top = &nodes[1]
  DESCRIBE(nodes[2]);        // => nodes[2] = {value: 0, next: nullptr}
  DESCRIBE(grid[1][2]);      // => grid[1][2] = 6
  DESCRIBE(config::limit);   // => config::limit = 5
  DESCRIBE(calls);           // => calls = 4
  DESCRIBE(perThread);       // => perThread = 9
  queue.lock();
  describeGlobal(&grid[1][0]);  // => grid+6 = leads back
  describeGlobal(&perThread);   // => none = leads nowhere
}

struct Owners {
  std::unique_ptr<Node> job = std::make_unique<Node>();
  std::shared_ptr<Node> shared = std::make_shared<Node>();
  std::vector<Node> list = std::vector<Node>(3);
  std::unique_ptr<int[]> cells = std::make_unique<int[]>(4);
  std::unique_ptr<Base> shape = std::make_unique<Derived>();
  std::optional<int> maybe = 8;
};

std::string label = "abc";

[[gnu::noinline]] void heap() {
  DESCRIBE(label[1]);                               // => characters of label = 98
  describe(label.data() - 8, sizeof(std::size_t));  // => size of label = 3
  Owners my;
  my.job->next = new Node{7, my.job.get()};
  auto& derived = static_cast<Derived&>(*my.shape);
  DESCRIBE(*my.maybe);            // => *my.maybe = 8
  DESCRIBE(my.job->value);        // => my.job->value = 0
  DESCRIBE(my.job->next->value);  // => my.job->next->value = 7
  DESCRIBE(my.job->next->next);   // => my.job->next->next = my.job (Node#1)
  DESCRIBE(my.shared->value);     // => my.shared->value = 0
  DESCRIBE(my.list[2].next);      // => my.list[2].next = nullptr
  DESCRIBE(my.cells[3]);          // => my.cells[3] = 0
  DESCRIBE(derived.weight);       // => derived.weight = 0.5 or my.shape->weight = 0.5
}

[[gnu::always_inline]] inline void inlined(int& alias) {
  DESCRIBE(alias);  // => total = 2 @ inlined
}

[[gnu::noinline]] void threads() {
  int total = 2;
  Node pair[2];
  inlined(total);
  std::thread([&total, &pair, copy = 6, owned = std::make_shared<Node>(), theirs = &perThread] {
    int mine = 1;
    DESCRIBE(mine);           // => mine = 1 @ threads::lambda
    DESCRIBE(total);          // => total = 2
    DESCRIBE(pair[1].value);  // => pair[1].value = 0
    DESCRIBE(copy);           // => copy = 6
    DESCRIBE(owned->value);   // => owned->value = 0
    DESCRIBE(perThread);      // => perThread = 9
    DESCRIBE(*theirs);        // => perThread = 9
  }).join();
}

std::uintptr_t packed;
std::tuple<int, int> both{1, 2};
std::list<int> chain{1, 2};

template <class Pointee>
Pointee* marked(Pointee* pointer, std::uintptr_t bits) {
  return reinterpret_cast<Pointee*>(reinterpret_cast<std::uintptr_t>(pointer) | bits);
}

[[gnu::noinline]] void lockFree() {
  DESCRIBE(std::get<1>(both));  // => get<1>(both) = 2
  DESCRIBE(chain.front());      // => contents of chain = 1
  DESCRIBE(chain.back());       // => contents of chain #2 = 2
  top = marked(&nodes[1], 1);
  DESCRIBE(top);  // => top = &nodes[1] | 1
  top = marked(&nodes[1], 5UL << 48);
  DESCRIBE(top);  // => top = &nodes[1] | 5<<48
  packed = reinterpret_cast<std::uintptr_t>(&counter) | 1;
  DESCRIBE(packed);  // => packed = &counter | 1
  top = new Node;
  DESCRIBE(top);  // => top = &Node#2
  top = new Node{1, top};
  DESCRIBE(top);               // => top = &Node#3
  DESCRIBE(top.load()->next);  // => top->next = &Node#2
}

void* untyped;
std::uintptr_t disguised;
Node* wild;
void (*callback)() = globals;

void allocate();

[[gnu::noinline]] void strays() {
  allocate();
  describeAddress(static_cast<char*>(untyped) + 8);  // => block#4 from elsewhere.cpp:7 +8
  describeAddress(reinterpret_cast<void*>(8));       // => null +8
  describeAddress(reinterpret_cast<void*>(~0UL));    // => unknown memory
  DESCRIBE(callback);                                // => callback = &globals
  disguised = reinterpret_cast<std::uintptr_t>(&nodes[2].next);
  DESCRIBE(disguised);  // => disguised = &nodes[2].next
  wild = reinterpret_cast<Node*>(0xdead'0000);
  DESCRIBE(wild);  // => wild = address#1
  disguised = pthread_self();
  DESCRIBE(disguised);  // => disguised = address#2
  disguised = 3UL << 32 | 1;
  DESCRIBE(disguised);  // => disguised = 12884901889
  wild = reinterpret_cast<Node*>(1);
  DESCRIBE(wild);  // => wild = (void*)1
}

int main() {
  globals();
  heap();
  threads();
  lockFree();
  strays();
}

#line 7 "elsewhere.cpp"
[[gnu::noinline]] void allocate() { untyped = ::operator new(32); }
