// The plain accesses that a loop makes only after many iterations, as when it spins and then sleeps for a
// configured time. A loop that is stopped as a back-off, or cut as endless, would never make them.
//
// So each such loop is once run on alone, to see what it goes on to touch; a back-off once for each object
// that it awaits. Those reads decide nothing, and matter only if they fail or race. If they fail, or a run
// has a write that they could race with, the search starts again and follows the loop that far.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "reductions/graph/linearise.hpp"

namespace heddle {

class Execution;
class Results;

class SlowPaths {
 public:
  /// By site, for how many idle events a loop is followed before it may be stopped in those ways.
  std::map<std::uint32_t, std::uint32_t> depths;

  [[nodiscard]] bool liesAhead(const Repeat& repeat) const {
    const auto depth = depths.find(repeat.site);
    return depth != depths.end() && repeat.idleEvents < depth->second;
  }
  /// Call when the thread, which has run the last event, is stopped in one of those ways.
  void noteStopped(const ThreadView& thread, const Trail& trail) {
    const Loop loop{thread.repeat.site, thread.pathHash,
                    thread.repeat.byConfiguredBackOff ? thread.pending->address : 0};
    // Only the thread's own past is run again, so that no later write lets it out of the loop.
    if (!examined_.contains(loop) && !unexamined_.contains(loop))
      unexamined_[loop] = linearise(trail, {thread.epoch});
  }
  /// A plan holds only under the facts and the clock that it ran with.
  void forgetUnexamined() { unexamined_.clear(); }
  [[nodiscard]] bool needCheck() const {
    return !unexamined_.empty() || !watched_.empty() || !caveats_.empty();
  }
  /// Call between runs. It brings the execution back to where it was.
  void check(Execution& execution, Results& results);

 private:
  struct Loop {
    std::uint32_t site = 0;
    std::uint64_t pathHash = 0;
    std::uintptr_t awaited = 0;  ///< 0 unless it is a back-off.

    auto operator<=>(const Loop&) const = default;
  };
  struct LateAccess {
    const ThreadView* thread = nullptr;
    LocationId awaited = 0;
    std::uint32_t site = 0;
    std::uint32_t depth = 0;
    MemoryAccess access;
    bool matters = false;  ///< Whatever others do: the loop fails, or its sleep outlasts `--patience`.
  };

  void examine(Execution& execution, const Loop& loop, const Plan& plan);
  static bool mayRace(const LateAccess& late, const Execution& execution, std::span<const WriteView> writes);

  std::set<Loop> examined_;
  std::map<Loop, Plan> unexamined_;
  std::vector<LateAccess> watched_;
  std::set<std::string> caveats_;
};

}  // namespace heddle
