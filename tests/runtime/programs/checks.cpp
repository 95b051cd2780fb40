// The heap, crashes, races, and what <heddle/heddle.hpp> adds.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "together.hpp"

/// Keeps the optimiser from removing an allocation or a fault.
template <typename T>
T opaque(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

HEDDLE_TEST("use after free") {
  // says: freed by
  // says: allocated by
  const int* block = opaque(new int(1));
  delete block;
  together([&] { assert(*block == 1); });  // expect: use-after-free
}

HEDDLE_TEST("vector grows under a reader") {
  std::vector<int> values(1);
  const int& first = values[0];
  together([&] { assert(first == 0); },    // expect: use-after-free
           [&] { values.push_back(1); });  // expect: use-after-free
}

HEDDLE_TEST("double free") {
  std::atomic<int> owners = 2;
  const int* block = opaque(new int);
  twice([&] {
    --owners;
    if (owners == 0) delete block;  // expect: double-free
  });
}

HEDDLE_TEST("leak") {
  std::atomic<int*> slot = nullptr;
  twice([&] {
    if (slot == nullptr) slot = new int;  // expect: leak
  });
  delete slot;
}

HEDDLE_TEST("two leaks in one execution") {
  // options: --keep-going
  // says: 2 found
  together([] { opaque(new int); },    // expect: leak
           [] { opaque(new long); });  // expect: leak
}

std::atomic<std::uintptr_t> tagged = 0;

HEDDLE_TEST("reachable at exit") {
  together([] { tagged = reinterpret_cast<std::uintptr_t>(new long) | 1 | 5UL << 56; });
}

HEDDLE_TEST("free of an inner pointer") {
  std::free(opaque(static_cast<char*>(std::malloc(64))) + 16);  // expect: misuse
}

HEDDLE_TEST("allocation that fails") {
  try {
    delete[] opaque(new char[opaque(1UL << 60)]);
    assert(false);
  } catch (const std::bad_alloc&) {
    assert(opaque(std::malloc(opaque(~0UL))) == nullptr);
  }
}

HEDDLE_TEST("null pointer") {
  int value = 0;
  std::atomic<int*> published = nullptr;
  together([&] { published = &value; }, [&] { *published = 1; });  // expect: crash
}

HEDDLE_TEST("division by zero") {
  std::atomic<int> divisor = 1;
  together([&] { divisor = 0; }, [&] { opaque(opaque(6) / divisor); });  // expect: crash
}

HEDDLE_TEST("stack overflow") {
  // options: --stack-size 256K
  // says: --stack-size
  struct Deep {
    static int call(int depth) { return depth == 0 ? 0 : opaque(call)(depth - 1) + 1; }  // expect: crash
  };
  together([] { Deep::call(100'000); });
}

HEDDLE_TEST("a step that never ends") {
  // options: --step-time-limit 0.1
  together([] {
    for (volatile unsigned long count = 1; count != 0;) count = count + 1;  // expect: error
  });
}

HEDDLE_TEST("race through memcpy") {
  std::array<char, 4> bytes{};
  together([&] { std::memcpy(bytes.data(), "abc", 4); },     // expect: data-race
           [&] { assert(std::strlen(bytes.data()) < 4); });  // expect: data-race
}

HEDDLE_TEST("neighbouring bytes") {
  std::array<char, 8> bytes{};
  together([&] { std::memset(bytes.data(), 1, 3); }, [&] { std::fill_n(&bytes[3], 5, 2); });
}

HEDDLE_TEST("explored race, update lost") {
  // options: --races explore
  int count = 0;
  twice([&] { ++count; });
  assert(count == 2);  // expect: assertion
}

HEDDLE_TEST("explored race, harmless") {
  // options: --races explore
  volatile bool ready = false;
  together([&] { ready = true; },
           [&] {
             while (!ready) std::this_thread::yield();
           });
}

HEDDLE_TEST("explored race with an atomic, update lost") {
  // options: --races explore
  int count = 0;
  together([&] { ++count; }, [&] { ++std::atomic_ref(count); });
  assert(count == 2);  // expect: assertion
}

HEDDLE_TEST("explored race with an atomic, harmless") {
  // options: --races explore
  int held = 0;
  int count = 0;
  twice([&] {
    HEDDLE_SOMETIMES(held == 1);
    while (std::atomic_ref(held).exchange(1, std::memory_order_acquire) != 0) continue;
    ++std::atomic_ref(count);
    std::atomic_ref(held).store(0, std::memory_order_release);
  });
  assert(count == 2);
}

HEDDLE_TEST("explored race with an atomic, which orders nothing") {
  // options: --races explore
  // says: read ready -> 1
  int ready = 0;
  std::atomic<int> data = 0;
  together([&] { data.store(1, kRelaxed), std::atomic_ref(ready).store(1, kRelaxed); },
           [&] { assert(ready == 0 || data.load(kRelaxed) == 1); });  // expect: assertion
}

HEDDLE_TEST("rule broken between two traces") {
  std::atomic<bool> x = false;
  std::atomic<bool> y = false;
  HEDDLE_ALWAYS(!(x && y));  // expect: invariant
  together([&] { x = true, x = false; }, [&] { y = true, y = false; });
}

HEDDLE_TEST("rule over a map") {
  std::mutex mutex;
  std::map<std::string, int> accounts{{"a", 10}};
  const auto rule = heddle::always("money is kept", [&] {
    int sum = 0;
    for (const auto& [name, balance] : std::map(accounts)) sum += balance;
    return sum == 10;
  });
  const auto pay = [&](const char* payee) {
    const std::lock_guard lock(mutex);
    --accounts["a"];
    ++accounts[payee];
  };
  together([&] { pay("b"); }, [&] { pay("c"); });
}

HEDDLE_TEST("rule over two maps") {
  using Table = std::map<int, std::array<char, 500>>;
  Table left{{1, {}}, {2, {}}};
  Table right = left;
  HEDDLE_ALWAYS(left.count(3) + right.count(3) < 2);  // expect: invariant
  const auto visit = [](Table& table) {
    table[3];
    heddle::switchContext();
    table.erase(3);
  };
  together([&] { visit(left); }, [&] { visit(right); });
}

HEDDLE_TEST("rule over a list and a hash table") {
  std::list<int> list{1};
  std::unordered_map<int, int> table;
  HEDDLE_ALWAYS(list.back() == 1 || !table.contains(1));  // expect: invariant
  together([&] { list.push_back(2), heddle::switchContext(), list.pop_back(); },
           [&] { table[1], heddle::switchContext(), table.clear(); });
}

HEDDLE_TEST("rule that has ended") {
  std::atomic<int> value = 0;
  {
    HEDDLE_ALWAYS(value < 3);
    twice([&] { ++value; });
  }
  ++value;
}

HEDDLE_TEST("rule that writes") {
  int calls = 0;
  HEDDLE_ALWAYS(++calls > 0);  // expect: context
}

HEDDLE_TEST("rule that locks") {
  std::mutex mutex;
  HEDDLE_ALWAYS((std::lock_guard(mutex), true));  // expect: context
}

HEDDLE_TEST("rule that chooses") {
  HEDDLE_ALWAYS(heddle::choose(2) < 2);  // expect: context
}

HEDDLE_TEST("choose and assume") {
  std::atomic<int> value = 0;
  together([&] { heddle::assume(value != 0); }, [&] { value = heddle::choose(3); });
  assert(value != 0);
  HEDDLE_SOMETIMES(value == 2);
}

HEDDLE_TEST("assume, always false") {
  // verdict: error
  // says: assume
  twice([] { heddle::assume(false); });
}

HEDDLE_TEST("goal never met") {
  std::atomic<int> count = 0;
  twice([&] { ++count; });
  HEDDLE_SOMETIMES(count == 1);  // expect: unreached
}

HEDDLE_TEST("keep going") {
  // options: --keep-going
  std::atomic<int> stage = 0;
  together([&] { assert(stage != 1); },                  // expect: assertion
           [&] { stage == 2 ? std::abort() : void(); },  // expect: crash
           [&] { stage = 1, stage = 2; });
}
