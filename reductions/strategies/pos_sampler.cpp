// Partial-order sampling (Yuan, Yang, Gu, CAV 2018). Each pending operation has a random priority, and the
// highest runs. Those that conflict with it then draw again, so the chance of an order of conflicting
// operations depends little on how much else the threads do.
#include <algorithm>

#include "reductions/strategies/sampler.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t kUndrawn = 0;
constexpr std::uint64_t kPriorities = std::uint64_t{1} << 40;

bool conflict(const ThreadView& one, const ThreadView& other) {
  return one.pending->accessesMemory() && other.pending->accessesMemory() && one.location == other.location &&
         (one.pending->kind != OpKind::Load || other.pending->kind != OpKind::Load);
}

/// It conflicts with nothing, so every partial order has a schedule that runs it at once.
bool isIndependent(const ThreadView* thread) {
  const OpKind kind = thread->pending->kind;
  return kind == OpKind::Spawn || kind == OpKind::Start || kind == OpKind::Join || kind == OpKind::End;
}

class PosSampler final : public Sampler {
 public:
  using Sampler::Sampler;

 private:
  void beginRun(EventId /*usualLength*/) override { priorities_.clear(); }

  ThreadView* pickAmong(std::span<ThreadView* const> candidates) override {
    // A rule sees the order of independent steps too.
    if (execution_.status().rules == nullptr) {
      if (const auto first = std::ranges::find_if(candidates, isIndependent); first != candidates.end())
        return *first;
    }
    priorities_.resize(execution_.threads().size(), kUndrawn);
    for (const ThreadView* thread : candidates) {
      if (priorities_[thread->id] == kUndrawn) priorities_[thread->id] = 1 + draw(kPriorities);
    }
    ThreadView* chosen =
        std::ranges::max(candidates, {}, [&](const ThreadView* thread) { return priorities_[thread->id]; });
    // A loop draws anew in each iteration, and would outrun a low priority for as long as that is low.
    const bool redrawsAll = givesWay(*chosen);
    for (const ThreadView* thread : candidates) {
      if (redrawsAll || thread == chosen || conflict(*thread, *chosen)) priorities_[thread->id] = kUndrawn;
    }
    return chosen;
  }

  std::vector<std::uint64_t> priorities_;
};

}  // namespace

std::unique_ptr<Strategy> makePosSampler(Execution& execution) {
  return std::make_unique<PosSampler>(execution);
}

}  // namespace heddle
