// The exhaustive search: depth first, with sleep sets and persistent sets (Godefroid, LNCS 1032).
//
// Sleep sets leave one complete execution of each trace and still pass through every state, which rules
// need. A persistent set is the steps of one group of nodes, and all that rules read is in one group,
// with the writers of the history.
// What lies beneath a state and its sleep set is searched once and then only counted, so the count is that
// of the traces, however the work is divided.
#pragma once

#include "reductions/simulation/conflict_groups.hpp"
#include "reductions/simulation/shallow_search.hpp"

namespace heddle::simulation {

class DepthFirstSearch {
 public:
  struct Result : Progress {
    Frontier rest;
    Facts facts;  ///< If any is new, all that was explored is void.
  };

  DepthFirstSearch(StateSpace& space, const Settings& settings);

  Result explore(const Frontier& work, const Facts& facts, const Slice& slice);
  /// The number of executions in the work.
  double estimate(const Frontier& work, const Facts& facts, double seconds);

 private:
  struct Count {
    std::uint64_t executions = 0;
    std::uint64_t dropped = 0;

    void add(const Count& other);
  };

  /// A state on the present path. As a plan, it is the moves to it and then the first one still to take.
  struct StackFrame {
    State state;
    Fingerprint print;
    std::vector<EnabledStep> enabled;
    std::optional<int> group;  ///< The only one whose steps are taken.
    std::uint32_t option = 0;
    std::uint32_t variant = 0;
    Decision taken;
    Count count;
    bool isPartial = false;  ///< Some of its moves belong to other work.
  };

  void assumeFacts(const Facts& facts);
  void follow(const Plan& plan);
  void open(StackFrame& frame);
  [[nodiscard]] bool isInGroup(const StackFrame& frame, const EnabledStep& option) const;
  [[nodiscard]] bool isWanted(const StackFrame& frame, const EnabledStep& option) const;
  /// Extends the path, and prepares the state of the next frame unless the move ends the run.
  const Transition& descend(std::uint32_t option, std::uint32_t variant);
  /// Adds the steps tried before `option`. `StateSpace::apply` wakes those of its node, and this the other
  /// writers of the history.
  void updateSleepSet(const StackFrame& frame, std::uint32_t option, const Transition& taken, State& next);
  /// Takes the deepest frame's next move, or leaves that frame. True if that ended a branch.
  bool advance(const Slice& slice, Findings& findings, Progress& progress);
  void endBranch(const Count& count);
  void remember(const StackFrame& frame);
  [[nodiscard]] std::optional<Count> recall(const Fingerprint& print) const;
  void note(const std::vector<Failure>& failures, Findings& findings) const;
  void learnGroups(const Move& move);
  [[nodiscard]] Plan planOfPath(std::size_t moves) const;
  double sample(std::uint64_t seed);

  StateSpace& space_;
  bool reduces_;
  bool keepsGoing_;
  std::size_t maxDepth_;
  ShallowSearch shallow_;
  ConflictGroups groups_;
  ConflictGroups seenGroups_;
  FingerprintMap counted_{FingerprintMap::kCacheSlots};
  FingerprintMap dropped_{FingerprintMap::kCacheSlots};  ///< Only counts above 0.

  Count total_;  ///< Of the present slice.
  std::deque<StackFrame> stack_;
  Path path_;              ///< The deepest frame is at its end.
  std::size_t floor_ = 0;  ///< The frame at which the present plan's work starts.
  bool isPlanDone_ = false;
};

/// How deep a path may go before the run counts as never going quiet.
std::size_t maxExhaustiveSteps(const Settings& settings);

}  // namespace heddle::simulation
