// Finds out how much of time a search has to explore, by repeating its runs with other clocks.
//
// A search begins with a frozen clock. Each run that reads it is repeated with causal time, with each
// thread's readings just after the others', and with a stall before each reading. The first trial that goes
// another way adds a fact: that time matters, that readings need an order, or the length of a stall at a
// site.
//
// Lemma (unused-time): if each run has the same events and faults under another clock, then so has the whole
// program, since the ways to extend a graph depend only on its threads' pending operations. The premise is
// tested and not proved: only some lengths are tried, and in a long search only some runs. The state
// search stops a run at a known state, which under another clock need not be known, so that run is first
// continued in one way. So the verdict has a caveat. With the pruning off, all readings are ordered and each
// has a stall of every power of ten.
//
// Where a run stands for other interleavings too, what it does to memory is compared as well (footprint.hpp).
//
// A goal counts only under a real clock. So the first run to meet it is always tried, a trial has to meet the
// same goals, and a search whose clock changes forgets those that it has met.
//
// A state search that approximates compares only the steps of visible_steps.hpp. Any other step may have been
// the only sign of a branch on the time, so its verdict is `bounded`.
#pragma once

#include <cstdint>
#include <set>

#include "reductions/assumptions/stall_lengths.hpp"
#include "reductions/graph/plan.hpp"
#include "runtime/vocabulary/settings.hpp"
#include "runtime/vocabulary/time_model.hpp"

namespace heddle {

class Execution;
class Results;

inline constexpr const char* kApproximateTime =
    "The clock was kept frozen. Branches on the time were tried in single runs, and not in every schedule.";

/// What one worker's trials have cost and covered.
struct ClockTrialBudget {
  std::uint64_t work = 0;  ///< Steps and plain accesses.
  unsigned sharers = 1;    ///< The processes that are spending the first, free work together.
  std::set<std::uint32_t> scannedSites;
  std::set<std::pair<const char*, bool>> triedGoals;  ///< As in `ProgramView::recentGoals`.
  std::pair<bool, bool> clockOfGoals;                 ///< Whether that was frozen, and whether ordered.
  bool approximates = false;
  bool onlyInvisibleStepsMatter = false;  ///< In the run that showed a state search that time does.
};

/// Call at the program's beginning, before a search.
void freezeClockIfUnused(Execution& execution, const Facts& facts);

/// Whether the present run, which may have read the clock, is to be tried with others.
bool needsClockTrials(Execution& execution, const Results& results);

/// Any fact that it learns replaces what `results` has found. It brings the execution back to where it was.
void runClockTrials(Execution& execution, const Plan& plan, Results& results);

}  // namespace heddle
