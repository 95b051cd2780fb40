// One run for each seed. A sampler only says which thread goes next.
#pragma once

#include "reductions/strategies/strategy.hpp"

namespace heddle {

class Sampler : public Strategy {
 public:
  explicit Sampler(Execution& execution) : execution_(execution) {}

  Work explore(const Work& work, Results& results) final;
  reply::Forecast estimate(const request::Estimate& request) final {
    return {.executions = static_cast<double>(request.work.seeds)};
  }

 protected:
  /// `usualLength` is the number of events under the default schedule.
  virtual void beginRun(EventId /*usualLength*/) {}
  /// Picks one of the threads that can go on, of which there is at least one.
  virtual ThreadView* pickAmong(std::span<ThreadView* const> candidates) = 0;

  /// Whether the thread has yielded, or has looped for so long that it may be waiting for another.
  [[nodiscard]] bool givesWay(const ThreadView& thread) const;
  /// A number below `bound`, which depends only on the seed and the draws before.
  std::uint64_t draw(std::uint64_t bound) { return mix(state_ = mix(state_, 1), 2) % bound; }

  Execution& execution_;

 private:
  void run(Results& results);
  bool rescue();
  bool timeOutEarliestSleeper();
  bool mayRun(const ThreadView& thread);
  ThreadView* pick();
  Decision pickMove(const ThreadView& thread);

  std::uint64_t state_ = 0;
  EventId usualLength_ = 0;
  std::optional<Facts> measuredUnder_;
  bool metWeakReads_ = false;
  bool metSpuriousEvents_ = false;
  std::uint32_t rescues_ = 0;
  std::vector<ThreadView*> candidates_;
  Plan moves_;
};

}  // namespace heddle
