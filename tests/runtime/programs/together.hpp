// Runs callables on threads of their own, with one instantiation of std::thread to keep the compiles short.
#pragma once

#include <array>
#include <atomic>
#include <cassert>
#include <chrono>
#include <heddle/heddle.hpp>
#include <thread>

using namespace std::chrono_literals;

inline constexpr auto kRelaxed = std::memory_order_relaxed;

struct Task {
  void (*call)(const void*);
  const void* callable;

  void operator()() const { call(callable); }
};

template <typename Callable>
Task taskOf(const Callable& callable) {
  return {[](const void* erased) { (*static_cast<const Callable*>(erased))(); }, &callable};
}

[[gnu::noinline]] inline std::thread start(Task task) { return std::thread(task); }

template <typename... Callables>
void together(const Callables&... callables) {
  std::array threads{start(taskOf(callables))...};
  for (std::thread& thread : threads) thread.join();
}

template <typename Callable>
void twice(const Callable& callable) {
  together(callable, callable);
}
