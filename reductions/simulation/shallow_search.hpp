// A depth-first search changes the end of a run, so in a large test it never comes back to the short runs,
// where most bugs are. This looks at those, breadth first and by random walks. It only ever adds findings.
#pragma once

#include "reductions/simulation/breadth_first_search.hpp"

namespace heddle::simulation {

class ShallowSearch {
 public:
  ShallowSearch(StateSpace& space, std::size_t maxSteps)
      : space_(space), maxSteps_(maxSteps), breadthFirst_(space, maxSteps) {}

  /// Searches until it has had its share of all the effort spent on the state space, which is nothing in a
  /// small test. Workers that are at different places give different seeds.
  void takeShare(std::uint64_t seed, Findings& findings);

 private:
  StateSpace& space_;
  std::size_t maxSteps_;
  BreadthFirstSearch breadthFirst_;
  std::uint64_t breadthFirstEffort_ = 0;
  std::uint64_t walkingEffort_ = 0;
};

/// Searches breadth first, with an effort that is the same on every machine. Returns the number of steps up
/// to which every run was checked.
std::size_t searchShortRuns(StateSpace& space, std::size_t maxSteps, Findings& findings);

}  // namespace heddle::simulation
