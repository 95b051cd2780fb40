// THREADS threads each copy one shared_ptr COPIES times; the last owner frees it. BUG: one reads through a
// raw pointer afterwards.
#include <memory>

#include "together.hpp"

int main(int, char** argv) {
  const int copies = atoi(argv[2]);
  auto setting = std::make_shared<const int>(7);
  std::vector<std::jthread> threads;
  for (int index = atoi(argv[1]); index > 0; --index) {
    threads.emplace_back([mine = setting, copies, index]() mutable {
      const int* raw = mine.get();
      for (int count = 0; count < copies; ++count) {
        const auto copy = mine;  // NOLINT(performance-unnecessary-copy-initialization)
        assert(*copy == 7);
      }
#ifdef BUG
      if (index == 1) mine.reset();
#endif
      assert(*raw == 7);
    });
  }
  setting.reset();
}
