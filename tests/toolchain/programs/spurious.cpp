// Each exchange expects the right value, so it fails only spuriously, and must then change nothing.
#include <pthread.h>

#include <atomic>
#include <cassert>

namespace {

template <class First, class Second>
struct Pair {
  First first;
  Second second;
};

template <class T>
void exchange(T initial, T desired, bool (*isInitial)(T)) {
  std::atomic<T> object(initial);
  object.compare_exchange_weak(initial, desired);
  assert(isInitial(initial));
}

void* work(void*) {
  exchange<bool>(true, false, [](bool value) { return value; });
  exchange<short>(3, 4, [](short value) { return value == 3; });
  exchange<Pair<int, int>>({1, 2}, {3, 4}, [](auto pair) { return pair.first == 1 && pair.second == 2; });

  Pair<int, int> target{};
  void* pointer = &target;
  Pair<int, int>* guess = &target;
  __atomic_compare_exchange_n(reinterpret_cast<Pair<int, int>**>(&pointer), &guess, 0, true, __ATOMIC_SEQ_CST,
                              __ATOMIC_SEQ_CST);
  assert(guess == &target);
  return nullptr;
}

}  // namespace

int main() {
  pthread_t thread;
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_join(thread, nullptr);
}
