// The exhaustive search: depth first, with sleep sets and persistent sets (Godefroid, LNCS 1032).
//
// Sleep sets leave one complete execution of each trace and still pass through every state, which rules
// need. A persistent set is the steps of one group of nodes, and all that rules read is in one group.
// What lies beneath a state and its sleep set is searched once and then only counted, so the count is that
// of the traces, however the work is divided.
#pragma once

#include "explorer/simulation/groups.hpp"
#include "explorer/simulation/state_space.hpp"

namespace heddle::simulation {

class Search {
 public:
  Search(Runner& runner, StateSpace& space, const Settings& settings);

  reply::Progress explore(const request::Explore& request);
  reply::Forecast estimate(const request::Estimate& request);

 private:
  struct Count {
    std::uint64_t executions = 0;
    std::uint64_t dropped = 0;

    void add(const Count& other);
  };

  /// A state on the present path. As a plan, it is the moves to it and then the first one still to take.
  struct Level {
    State state;
    Fingerprint print;
    std::vector<Offer> offers;
    std::optional<int> group;  ///< The only one whose steps are taken.
    std::uint32_t offer = 0;
    std::uint32_t variant = 0;
    Decision taken;
    Count count;
    bool isPartial = false;  ///< Some of its moves belong to other work.
  };

  void assumeFacts(const Facts& facts);
  void follow(const Plan& plan);
  void open(Level& level);
  [[nodiscard]] bool isInGroup(const Level& level, const Offer& offer) const;
  [[nodiscard]] bool isWanted(const Level& level, const Offer& offer) const;
  /// Extends the path, and prepares the state of the next level unless the move ends the run.
  const Transition& descend(std::uint32_t offer, std::uint32_t variant);
  /// Takes the deepest level's next move, or leaves that level. True if that ended a branch.
  bool advance(const request::Explore& request, reply::Progress& progress);
  void endBranch(const Count& count);
  void remember(const Level& level);
  [[nodiscard]] std::optional<Count> recall(const Fingerprint& print) const;
  void note(const std::vector<Finding>& findings, const request::Explore& request, reply::Progress& progress);
  void learnGroups(const Move& move);
  [[nodiscard]] Plan planOfPath(std::size_t moves) const;
  double sample(std::uint64_t seed);

  Runner& runner_;
  StateSpace& space_;
  bool reduces_;
  bool keepsGoing_;
  std::size_t maxDepth_;
  Groups groups_;
  Groups seenGroups_;
  FingerprintMap counted_{FingerprintMap::kCacheSlots};

  FingerprintMap dropped_{FingerprintMap::kCacheSlots};  ///< Only counts above 0.

  Count total_;  ///< Of the present request.
  std::deque<Level> levels_;
  Path path_;              ///< The deepest level is at its end.
  std::size_t floor_ = 0;  ///< The level at which the present plan's work starts.
  bool isPlanDone_ = false;
};

/// How deep a path may go before the run counts as never going quiet.
std::size_t maxExhaustiveSteps(const Settings& settings);

}  // namespace heddle::simulation
