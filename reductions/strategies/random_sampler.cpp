// A random walk: each thread that can go on is as likely as any other.
#include "reductions/strategies/sampler.hpp"

namespace heddle {
namespace {

class RandomSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  ThreadView* pickAmong(std::span<ThreadView* const> candidates) override {
    return candidates[draw(candidates.size())];
  }
};

}  // namespace

std::unique_ptr<Strategy> makeRandomSampler(Execution& execution) {
  return std::make_unique<RandomSampler>(execution);
}

}  // namespace heddle
