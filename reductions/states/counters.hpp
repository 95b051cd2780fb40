// Loops that wait while a local counts on, so that no state comes back, or only after hundreds of laps.
//
// A thread that has gone round often without a net write is run on alone, seeing no news. If it never leaves
// its loop, and does not soon stutter, the locals that change from lap to lap are its counters. A search that
// approximates leaves them out of states. That is no lemma: it has covered only some of their values, and is
// `bounded` at best.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reductions/execution.hpp"

namespace heddle::states {

class Counters {
 public:
  /// Unless it `leavesOut` what it finds, it looks only for the first loop.
  Counters(Execution& execution, bool leavesOut) : execution_(execution), leavesOut_(leavesOut) {}
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters() { execution_.view().ignoredLocals.clear(); }

  /// Whether the thread, which has run the last event, is to be examined. A helper has to leave that to the
  /// worker, and so is slower to ask.
  [[nodiscard]] bool isSuspect(const ThreadView& thread, bool isHelper) const {
    const Repeat& repeat = thread.repeat;
    const std::uint32_t laps = leavesOut_ && !isHelper ? kFewLaps : kManyLaps;
    return repeat.since != kNoVisit && repeat.laps >= laps && repeat.idleEvents >= laps &&
           thread.status == Status::Ready && (leavesOut_ || loops_.empty()) &&
           !settledSites_.contains(repeat.site) && execution_.uses(Pruning::IdleLoops);
  }
  /// It brings the execution back to where it was.
  void examine(const ThreadView& thread);

  /// Those that have counters, each by its line.
  [[nodiscard]] const std::set<std::string>& loops() const { return loops_; }
  /// The most values that one of those takes before it comes round; infinite if one was not seen to.
  [[nodiscard]] double longestPeriod() const { return longestPeriod_; }

 private:
  static constexpr std::uint32_t kFewLaps = 6;
  static constexpr std::uint32_t kManyLaps = 32;

  Execution& execution_;
  bool leavesOut_;
  std::set<std::uint32_t> settledSites_;
  std::map<std::uint32_t, int> shortRuns_;  ///< By site, how often the thread has soon left the loop.
  std::set<std::string> loops_;
  double longestPeriod_ = 0;
};

}  // namespace heddle::states
