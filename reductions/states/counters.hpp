// Loops that wait while a local counts on, so that no state comes back, or only after thousands of laps.
//
// A thread that has gone round often without a net write is run on alone, seeing no news. If it never leaves
// its loop, and does not soon stutter, the locals that change from lap to lap are left out of states. That is
// no lemma: a search that has done so has covered only some values of them, and is `bounded` at best.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reductions/execution.hpp"

namespace heddle::states {

class Counters {
 public:
  explicit Counters(Execution& execution) : execution_(execution) {}
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters() { execution_.view().ignoredLocals.clear(); }

  /// Whether the thread, which has run the last event, has gone round that often in a loop that is not
  /// settled.
  [[nodiscard]] bool isSuspect(const ThreadView& thread, std::uint32_t laps) const {
    const Repeat& repeat = thread.repeat;
    return !keepsCounts_ && repeat.since != kNoVisit && repeat.laps >= laps && repeat.idleEvents >= laps &&
           thread.status == Status::Ready && !settledSites_.contains(repeat.site);
  }
  /// It brings the execution back to where it was.
  void examine(const ThreadView& thread);

  /// From now on every local counts again, and no loop is examined. Those that have been are cut instead.
  void keepCounts();
  /// Whether the thread, which has run the last event, is to go no further.
  [[nodiscard]] bool cuts(const ThreadView& thread) const {
    return keepsCounts_ && thread.repeat.since != kNoVisit && thread.repeat.laps > kMostLaps &&
           countingSites_.contains(thread.repeat.site);
  }
  [[nodiscard]] bool keepsCounts() const { return keepsCounts_; }

  /// The loops whose counters have been left out, each by its line.
  [[nodiscard]] const std::set<std::string>& loops() const { return loops_; }
  /// The most values that one of those takes before it comes round; infinite if one was not seen to.
  [[nodiscard]] double longestPeriod() const { return longestPeriod_; }

 private:
  static constexpr std::uint32_t kMostLaps = 128;

  Execution& execution_;
  std::set<std::uint32_t> settledSites_;
  std::set<std::uint32_t> countingSites_;
  std::map<std::uint32_t, int> shortRuns_;  ///< By site, how often the thread has soon left the loop.
  std::set<std::string> loops_;
  double longestPeriod_ = 0;
  bool keepsCounts_ = false;
};

}  // namespace heddle::states
