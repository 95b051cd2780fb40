// The samplers take turns, seed by seed. Each finds bugs that the others miss (Thomson, Donaldson and Betts,
// TOPC 2016), and a mix of n is at worst about n times slower than the best.
#include "reductions/strategies/strategy.hpp"

namespace heddle {
namespace {

class MixedSampler final : public Strategy {
 public:
  explicit MixedSampler(Execution& execution)
      : samplers_{makePosSampler(execution), makeDelaySampler(execution), makePctSampler(execution),
                  makeRandomSampler(execution)} {}

  Work explore(const Work& work, Results& results) override {
    Work rest = work;
    while (rest.seeds != 0) {
      samplers_[rest.firstSeed % samplers_.size()]->explore({.firstSeed = rest.firstSeed, .seeds = 1},
                                                            results);
      ++rest.firstSeed;
      --rest.seeds;
      if (results.wantedAnswer()) break;
    }
    return rest;
  }

  reply::Forecast estimate(const request::Estimate& request) override {
    return samplers_.front()->estimate(request);
  }

 private:
  std::array<std::unique_ptr<Strategy>, 4> samplers_;
};

}  // namespace

std::unique_ptr<Strategy> makeMixedSampler(Execution& execution) {
  return std::make_unique<MixedSampler>(execution);
}

}  // namespace heddle
