// Visits each state once, in order of its distance from the first, with no reduction.
#pragma once

#include "reductions/simulation/state_space.hpp"

namespace heddle::simulation {

class BreadthFirstSearch {
 public:
  /// It follows no run for more than `maxSteps`.
  BreadthFirstSearch(StateSpace& space, std::size_t maxSteps) : space_(space), maxSteps_(maxSteps) {}

  /// Takes every move of the next state, unless the findings are full before that.
  void expandNext(Findings& findings);

  [[nodiscard]] bool isDone() const { return checkedSteps() == maxSteps_; }
  /// The number of steps up to which every run has been checked.
  [[nodiscard]] std::size_t checkedSteps() const;
  [[nodiscard]] std::size_t states() const { return vertices_.size(); }
  /// The steps of all the paths that it has tried: a measure of effort that is the same in every process.
  [[nodiscard]] std::size_t stepsTried() const { return stepsTried_; }

 private:
  struct Vertex {
    std::size_t parent = 0;
    std::size_t moves = 0;
    Move move;
    Decision decision;
    State state;
  };

  StateSpace& space_;
  std::size_t maxSteps_;
  std::deque<Vertex> vertices_{{.state = space_.first()}};
  std::size_t next_ = 0;
  FingerprintMap seen_;
  std::vector<EnabledStep> enabled_;
  std::size_t stepsTried_ = 0;
};

}  // namespace heddle::simulation
