#pragma once

#include <chrono>

namespace heddle {

class Deadline {
 public:
  explicit Deadline(double seconds) : end_(Clock::now() + std::chrono::duration<double>(seconds)) {}

  [[nodiscard]] bool passed() const { return Clock::now() >= end_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::time_point<Clock, std::chrono::duration<double>> end_;
};

}  // namespace heddle
