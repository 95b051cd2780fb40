// PCT (Burckhardt, Kothari, Musuvathi, Nagarakatte, ASPLOS 2010). Unlike the paper, the depth varies with the
// seed, and a thread that yields or loops for long loses its priority.
#include <algorithm>

#include "reductions/strategies/sampler.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kMaxChangePoints = 4;

class PctSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void beginRun(EventId usualLength) override {
    lowest_ = 0;
    priorities_.clear();
    changePoints_.resize(draw(kMaxChangePoints + 1));
    for (EventId& point : changePoints_) point = static_cast<EventId>(draw(usualLength + 1));
  }

  ThreadView* pickAmong(std::span<ThreadView* const> candidates) override {
    const ThreadView& current = execution_.current();
    while (priorities_.size() < execution_.threads().size())
      priorities_.push_back(static_cast<std::int64_t>(draw(1U << 30)));
    const auto reached =
        std::erase_if(changePoints_, [&](EventId point) { return point <= execution_.size(); });
    if (reached != 0 || givesWay(current)) priorities_[current.id] = --lowest_;
    return std::ranges::max(candidates, {},
                            [&](const ThreadView* thread) { return priorities_[thread->id]; });
  }

  std::int64_t lowest_ = 0;
  std::vector<EventId> changePoints_;
  std::vector<std::int64_t> priorities_;
};

}  // namespace

std::unique_ptr<Strategy> makePctSampler(Execution& execution) {
  return std::make_unique<PctSampler>(execution);
}

}  // namespace heddle
