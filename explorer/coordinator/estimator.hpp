// How large a search is, from what is done and from samples of what is left.
#pragma once

#include <optional>
#include <vector>

#include "explorer/protocol/protocol.hpp"

namespace heddle {

class Estimator {
 public:
  /// Whether a sample is due, `elapsed` seconds into the search.
  [[nodiscard]] bool due(double elapsed) const {
    return elapsed >= (isGlance(elapsed) ? nextGlanceAt_ : nextAt_);
  }
  /// Until the regular ones begin, a sample is only a glance, by which to choose between the searches.
  static bool isGlance(double elapsed) { return elapsed < kFirstSampleAt; }
  /// Notes that the work left after `done` executions is being sampled. Returns the seconds to spend on it.
  /// The `last` sample is taken after the time limit.
  double beginSample(double elapsed, std::uint64_t done, bool last);
  void endSample(const reply::Forecast& forecast);

  /// Empty without a sample, or once the search has outgrown the estimate.
  [[nodiscard]] std::optional<double> total(std::uint64_t done) const;
  /// Most alternatives first.
  [[nodiscard]] std::vector<BranchPoint> branchPoints() const;
  [[nodiscard]] Savings savings() const { return savings_; }

 private:
  static constexpr double kFirstSampleAt = 1;

  double nextAt_ = kFirstSampleAt;
  double nextGlanceAt_ = 0.05;
  double sampleSeconds_ = 0;
  std::uint64_t doneAtSample_ = 0;
  std::optional<double> doubtfulTotal_;  ///< From this on, for the glance that is out.
  std::optional<double> doubted_;        ///< What the last one gave, if it has yet to be repeated.
  double weight_ = 0;
  double total_ = 0;
  Savings savings_;
  std::vector<BranchPoint> branchPoints_;
};

}  // namespace heddle
