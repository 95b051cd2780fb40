#pragma once

#include <chrono>

namespace heddle {

class Deadline {
 public:
  explicit Deadline(double seconds) : end_(Clock::now() + std::chrono::duration<double>(seconds)) {}

  [[nodiscard]] bool passed() const { return Clock::now() >= end_; }
  /// Negative once it has passed.
  [[nodiscard]] double secondsLeft() const {
    return std::chrono::duration<double>(end_ - Clock::now()).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::time_point<Clock, std::chrono::duration<double>> end_;
};

}  // namespace heddle
