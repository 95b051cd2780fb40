// What one `Explore` request has found, and whether it is time to answer it.
#pragma once

#include "reductions/assumptions/fact.hpp"
#include "reductions/crew.hpp"
#include "reductions/deadline.hpp"
#include "reductions/execution.hpp"
#include "reductions/work.hpp"

namespace heddle {

/// Thrown out of a run that has been told to `watchForStarvation`.
struct Starvation {};

class Results {
 public:
  /// `interrupted` tells whether the answer is wanted now; it may be null.
  Results(Execution& execution, const request::Explore& request, bool keepGoing,
          bool (*interrupted)() = nullptr);

  /// For runs that are no part of the search, and leave no trace in it.
  [[nodiscard]] Results trial(bool keepGoing) const;
  [[nodiscard]] bool isTrial() const { return isTrial_; }
  /// Has a trial abandon its work if a run has so many events.
  void giveUpAt(EventId events) { longestRun_ = std::min(longestRun_, events); }
  [[nodiscard]] EventId longestRun() const { return longestRun_; }
  /// Has `overran` throw if a long run, or one of a trial, keeps passing over a thread that could go on.
  void watchForStarvation(bool watches);
  /// Call after the first run of a request. If that was dear, the request lasts long enough to repay it.
  void repayFirstRun();

  reply::Progress progress;
  Crew* crew = nullptr;   ///< Null if the request has no helpers.
  bool isMidRun = false;  ///< The state search has come to a new state, and will go on from there.

  /// Takes the execution's new faults. True if the run is to stop.
  bool takeFaults() {
    if (execution_.status().conflicted) [[unlikely]]
      return learnConflicts(), true;
    const Fault* fault = execution_.takeFault();
    return fault != nullptr && recordFrom(fault);
  }
  /// Counts a run in which no thread can go on.
  Ending finish();
  /// Counts a run that was stopped by `takeFaults` or at a known ending, or that can't lead to a complete
  /// one.
  void countStopped() { ++progress.tally.executions; }
  void countBlocked() { ++progress.tally.blocked; }
  /// Call after each event. True if the run has become too long, or has led to a new fact.
  bool overran(const ThreadView& thread) {
    return (execution_.size() >= std::min(longestRun_, nextLookAtStarvation_) ||
            EndlessLoops::isSuspect(thread)) &&
           noteOverrun(thread);
  }

  /// Names the thread's loop in the verdict, if it is endless and the thread has been stopped in it.
  void noteIfCut(const ThreadView& thread);

  /// A new fact voids the search, which starts again with it. False if it was known.
  bool learn(const Fact& fact);
  /// Call once, at the end of the request.
  reply::Progress answer(Work rest);

  [[nodiscard]] const Facts& knownFacts() const { return request_.facts; }
  [[nodiscard]] bool keepsGoing() const { return keepGoing_; }
  /// Call between runs. It may repeat the last one with other clocks, and then brings the execution back.
  bool wantsAnswer() { return wantedAnswer_ = isTimeToAnswer(); }
  /// What that last said.
  [[nodiscard]] bool wantedAnswer() const { return wantedAnswer_; }
  /// Whether the rest of the work is to be left undone, the verdict being `incomplete` at best.
  [[nodiscard]] bool abandonsWork() const { return abandons_; }
  /// Call if the run has `skippedTimeAt` some place, and is not going to be finished.
  void noteSkippedTime();

 private:
  bool isTimeToAnswer();
  bool recordFrom(const Fault* fault);
  bool record(const Fault& fault);
  bool noteOverrun(const ThreadView& thread);
  void lookAtStarvation();
  std::string describeOverrun();
  bool runPastCut();
  void learnConflicts();
  void judgeLoops();
  /// A run of the state search stops at a known state, and may have its readings still to come. A finding may
  /// be of an earlier run.
  [[nodiscard]] bool mayReadClock() const {
    const ProgramView& view = execution_.view();
    return view.findsLoopsByStates || !progress.findings.empty() ? view.hasReadClock
                                                                 : execution_.status().readsClock;
  }
  void keepTimedRun();
  void checkClock();
  std::string lineOf(const ThreadView& thread);

  Execution& execution_;
  const request::Explore& request_;
  bool keepGoing_;
  bool (*interrupted_)();
  PruningUses usesBefore_;
  std::uint64_t workBefore_ = execution_.view().work();
  EventId longestRun_ = execution_.settings().maxSteps;
  EventId nextLookAtStarvation_ = kNoVisit;
  bool isTrial_ = false;
  bool abandons_ = false;
  bool wantedAnswer_ = false;
  Deadline deadline_;
  std::uint64_t nextLookAtClock_ = 0;
  std::set<std::uint32_t> describedSites_;
  Plan timedRun_;  ///< The last run, if it has read the clock and is to be tried with others.
};

}  // namespace heddle
