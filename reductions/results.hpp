// What one `Explore` request has found, and whether it is time to answer it.
#pragma once

#include "reductions/assumptions/facts.hpp"
#include "reductions/deadline.hpp"
#include "explorer/protocol/protocol.hpp"

namespace heddle {

/// Whether two violations count as the same.
inline bool isSame(const Finding& finding, ViolationKind kind, const SourceLine& where) {
  return finding.kind == kind && finding.where.line == where.line && finding.where.file == where.file;
}

class Results {
 public:
  Results(Execution& execution, const request::Explore& request, bool keepGoing);

  reply::Progress progress;

  /// Takes the execution's new faults. True if the run is to stop.
  bool takeFaults() {
    if (machine.program.conflicted) [[unlikely]]
      return addConflictFacts(request_.facts, progress.facts), true;
    const Fault* fault = execution_.takeFault();
    return fault != nullptr && recordFrom(fault);
  }
  /// Counts a run in which no thread can go on.
  Ending finish();
  /// Counts a run that was stopped by `takeFaults`, or that can't lead to a complete one.
  void countStopped() { ++progress.tally.executions; }
  void countBlocked() { ++progress.tally.blocked; }
  /// Call after each event. True if the run has become too long, or has led to a new fact.
  bool overran(const Thread& thread) {
    return (execution_.size() >= execution_.settings().maxSteps ||
            thread.repeat.idleEvents >= Stutters::kEndlessEvents) &&
           noteOverrun(thread);
  }

  [[nodiscard]] const Facts& knownFacts() const { return request_.facts; }
  [[nodiscard]] bool keepsGoing() const { return keepGoing_; }
  /// Call between runs.
  bool wantsAnswer();
  /// Whether the rest of the work is to be left undone, the verdict being `incomplete` at best.
  [[nodiscard]] bool abandonsWork() const { return abandons_; }

 private:
  bool recordFrom(const Fault* fault);
  bool record(const Fault& fault);
  bool noteOverrun(const Thread& thread);
  void judgeLoops();
  void noteSkippedTime();
  std::string lineOf(const Thread& thread);

  Execution& execution_;
  const request::Explore& request_;
  bool keepGoing_;
  bool abandons_ = false;
  Deadline deadline_;
  std::uint64_t nextLookAtClock_ = 0;
  std::set<std::uint32_t> describedSites_;
};

}  // namespace heddle
