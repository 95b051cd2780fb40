#pragma once

#include <atomic>

struct Counter {
  int increment();
  void incrementCarelessly();

  std::atomic<int> value = 0;
};
