// Checks that a test does the same whenever it is given the same schedule.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

/// Throws `Uncheckable`: the thread's next step is not what it was in the `other` run.
[[noreturn]] void throwDifference(const Execution& execution, ThreadId thread, std::string_view other);

/// The start of a run under the default schedule.
class ReferenceRun {
 public:
  explicit ReferenceRun(Execution& execution);

  /// A digest of the steps before the first event, one of each event, and one of how the run ends.
  [[nodiscard]] const std::vector<std::uint32_t>& digests() const { return digests_; }

  /// Runs the same decisions again, and throws `Uncheckable` at the first step that departs from `expected`.
  /// `other` says which run that is of.
  void compare(const std::vector<std::uint32_t>& expected, std::string_view other);

 private:
  Execution& execution_;
  std::vector<std::pair<Decision, bool>> steps_;  ///< With whether the thread was made to time out first.
  std::vector<std::uint32_t> digests_;
};

}  // namespace heddle
