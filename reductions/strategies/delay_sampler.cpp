// A plain scheduler with a few random delays (after Emmi, Qadeer, Rakamaric, POPL 2011). Each thread runs
// until it blocks, and is followed by the oldest, the newest or any other. Unlike in the paper, a delay also
// draws that order anew, so that it can reach the far end of a hundred threads.
#include <algorithm>
#include <bit>

#include "reductions/strategies/sampler.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kMaxDelays = 3;
constexpr std::array kOrders = {ThreadOrder::Oldest, ThreadOrder::Newest, ThreadOrder::Shuffled};

class DelaySampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void beginRun(EventId usualLength) override {
    accesses_ = 0;
    drawOrder();
    delays_.resize(1 + draw(kMaxDelays));
    // A depth-first search covers the end of a run, so each power of two of the way there is as likely.
    for (std::uint64_t& delay : delays_) {
      const std::uint64_t reach = std::uint64_t{2} << draw(std::bit_width(usualLength | 1));
      delay = draw(std::min<std::uint64_t>(reach, usualLength + 1));
    }
  }

  void drawOrder() { order_ = kOrders[draw(kOrders.size())]; }

  ThreadView* pickAmong(std::span<ThreadView* const> candidates) override {
    ThreadView* current = &execution_.current();
    others_.assign(candidates.begin(), candidates.end());
    if (std::erase(others_, current) != 0) {
      if (others_.empty()) return current;
      if (givesWay(*current)) return others_[draw(others_.size())];
      if (!current->pending->accessesMemory() || std::erase(delays_, accesses_++) == 0) return current;
      drawOrder();
    }
    if (order_ == ThreadOrder::Shuffled) return others_[draw(others_.size())];
    return order_ == ThreadOrder::Oldest ? others_.front() : others_.back();
  }

  ThreadOrder order_ = ThreadOrder::Oldest;
  std::uint64_t accesses_ = 0;  ///< Those before which a thread could have been delayed.
  std::vector<std::uint64_t> delays_;
  std::vector<ThreadView*> others_;
};

}  // namespace

std::unique_ptr<Strategy> makeDelaySampler(Execution& execution) {
  return std::make_unique<DelaySampler>(execution);
}

}  // namespace heddle
