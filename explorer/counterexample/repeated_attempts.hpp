// Whether a counted spin is shortened depends on its machine code, and the attempts that are left out are no
// steps. So a script says how many there were, and a replay makes those that its own build does not leave
// out.
#pragma once

#include <map>

#include "reductions/execution.hpp"

namespace heddle {

/// Of all runs so far.
inline std::uint64_t attemptsLeftOut(const Execution& execution) {
  return execution.program().view().pruningUses[static_cast<std::size_t>(Pruning::BoundedSpins)];
}

/// Keeps count of the attempts that a script has asked for. Each `false` says that the script does not fit.
class RepeatedAttempts {
 public:
  explicit RepeatedAttempts(Execution& execution) : execution_(execution) {}

  /// From here on, an attempt that is left out must have been expected. A script of format 1 does not say.
  void requireCounts() { isCounted_ = true; }
  /// The thread's latest access is to fail so many times more.
  void expect(ThreadId thread, std::uint64_t count) { spins_[thread].remaining = count; }

  [[nodiscard]] bool isDue(const ThreadView& thread) const {
    const auto spin = spins_.find(thread.id);
    return spin != spins_.end() && spin->second.remaining != 0 && thread.live() &&
           thread.pending->accessesMemory();
  }

  /// Makes `decision` read what the latest access did.
  [[nodiscard]] bool repeat(const Pending& pending, Decision& decision) {
    Spin& spin = spins_[pending.thread];
    --spin.remaining;
    decision.source = spin.source;
    bool possible = false;
    if (pending.location != spin.location || pending.operation->kind != spin.kind) return false;
    forEachMove(execution_.graph(), execution_.semantics(), pending, false,
                [&](std::uint32_t source, std::uint32_t variant, const Outcome& /*outcome*/) {
                  possible |= source == spin.source && variant == 0;
                });
    return possible;
  }

  void beforeEvent(const Pending& pending, const Decision& decision) {
    leftOutBefore_ = attemptsLeftOut(execution_);
    if (!pending.operation->accessesMemory()) return;
    Spin& spin = spins_[pending.thread];
    spin = {pending.location, pending.operation->kind, decision.source, spin.remaining};
  }

  [[nodiscard]] bool afterEvent(ThreadId thread) {
    const std::uint64_t leftOut = attemptsLeftOut(execution_) - leftOutBefore_;
    if (leftOut == 0 || !isCounted_) return true;
    std::uint64_t& remaining = spins_[thread].remaining;
    return leftOut <= std::exchange(remaining, remaining - leftOut);
  }

 private:
  struct Spin {
    LocationId location = 0;
    OpKind kind = OpKind::Load;
    std::uint32_t source = 0;
    std::uint64_t remaining = 0;
  };

  Execution& execution_;
  std::map<ThreadId, Spin> spins_;
  std::uint64_t leftOutBefore_ = 0;
  bool isCounted_ = false;
};

}  // namespace heddle
