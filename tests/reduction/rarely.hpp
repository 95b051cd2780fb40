// Three threads, of which one may do something that the first execution does not show.
#pragma once

#include <array>
#include <atomic>
#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

inline constexpr auto kRelaxed = std::memory_order_relaxed;

template <typename Body>
void runThree(Body body) {
  std::array<std::thread, 3> threads;
  for (int index = 0; index < 3; ++index) threads[index] = std::thread(body, index);
  for (std::thread& thread : threads) thread.join();
}

/// The first thread goes on to `rarely` only if the last has finished `usually` by then.
template <typename Usually, typename Rarely>
void runAndRarely(Usually usually, Rarely rarely) {
  static std::atomic<bool> isLastDone;
  runThree([=](int index) {
    usually(index);
    if (index == 2) isLastDone.store(true, kRelaxed);
    if (index == 0 && isLastDone.load(kRelaxed)) rarely();
  });
}

/// The last thread may choose to go on to `rarely`. No execution of the graph search runs another after that.
template <typename Usually, typename Rarely>
void runAndLastRarely(Usually usually, Rarely rarely) {
  runThree([=](int index) {
    usually(index);
    if (index == 2 && heddle::choose(2) == 1) rarely();
  });
}
