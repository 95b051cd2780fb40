#include "explorer/coordinator/estimator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heddle {
namespace {

// Each sample comes after half as long again, and takes about 1.5% of one worker's time since the last.
constexpr double kGrowth = 1.5;
constexpr double kShareOfElapsed = 0.005;
constexpr double kGlance = 0.002;
/// A glance is now and then a hundred times too high. So if it is the first to foretell this many seconds, it
/// is repeated, and the lower counts.
constexpr double kSecondsToDoubt = 2;
constexpr double kShortestSample = 0.05;
constexpr double kLastSample = 0.15;
constexpr double kLongestSample = 1;
constexpr double kLongestInterval = 120;

}  // namespace

double Estimator::beginSample(double elapsed, std::uint64_t done, bool last) {
  doneAtSample_ = done;
  doubtfulTotal_.reset();
  if (isGlance(elapsed) && !last) {
    nextGlanceAt_ = 2 * elapsed;
    doubtfulTotal_ = static_cast<double>(std::max<std::uint64_t>(done, 1)) * kSecondsToDoubt / elapsed;
    return sampleSeconds_ = kGlance;
  }
  nextAt_ = std::min(elapsed * kGrowth, elapsed + kLongestInterval);
  sampleSeconds_ =
      last ? kLastSample : std::clamp(elapsed * kShareOfElapsed, kShortestSample, kLongestSample);
  return sampleSeconds_;
}

// Every sample estimates the same total, so they are averaged by effort. Older ones fade, because they had
// more left to guess at, and count for nothing once the search has proved them too low.
void Estimator::endSample(const reply::Forecast& forecast) {
  if (!std::isfinite(forecast.executions)) return;
  double sampled = static_cast<double>(doneAtSample_) + forecast.executions;
  if (doubted_) {
    sampled = std::min(sampled, *std::exchange(doubted_, {}));
  } else if (doubtfulTotal_ && total_ < *doubtfulTotal_ && sampled >= *doubtfulTotal_) {
    doubted_ = sampled;
    nextGlanceAt_ = 0;
    return;
  }
  weight_ = sampleSeconds_ + (total(doneAtSample_) ? weight_ / kGrowth : 0);
  total_ += (sampled - total_) * sampleSeconds_ / weight_;
  for (const auto share : {&Savings::bySequentialConsistency, &Savings::byNoSpuriousEvents})
    savings_.*share += (forecast.savings.*share - savings_.*share) * sampleSeconds_ / weight_;
  for (const BranchPoint& point : forecast.branchPoints) {
    const auto known =
        std::find_if(branchPoints_.begin(), branchPoints_.end(), [&](const BranchPoint& other) {
          return other.where.line == point.where.line && other.where.file == point.where.file &&
                 other.choice == point.choice;
        });
    if (known == branchPoints_.end()) {
      branchPoints_.push_back(point);
    } else {
      known->alternatives += point.alternatives;
    }
  }
}

std::optional<double> Estimator::total(std::uint64_t done) const {
  return total_ > static_cast<double>(done) ? std::optional(total_) : std::nullopt;
}

std::vector<BranchPoint> Estimator::branchPoints() const {
  std::vector<BranchPoint> sorted = branchPoints_;
  std::stable_sort(sorted.begin(), sorted.end(), [](const BranchPoint& one, const BranchPoint& other) {
    return one.alternatives > other.alternatives;
  });
  return sorted;
}

}  // namespace heddle
