#pragma once

#include "explorer/coordinator/search_state.hpp"
#include "explorer/coordinator/stop.hpp"

namespace heddle {

/// Shows a search's progress on standard error: one live line on a terminal, which is gone when this object
/// is, and a plain line now and then in a log.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& test);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void update(const TestState& state, std::optional<double> estimate);
  /// Makes room for another message.
  void clear();

 private:
  void show(const std::string& text);

  std::string test_;
  bool live_;
  bool visible_ = false;
  double started_ = now();
  double nextAt_;
};

/// "1,234 executions, 617/s, about 12% done, 15 s left".
std::string describeProgress(std::uint64_t executions, double seconds, std::optional<double> estimate);

}  // namespace heddle
