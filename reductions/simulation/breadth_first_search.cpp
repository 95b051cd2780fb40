#include "reductions/simulation/breadth_first_search.hpp"

namespace heddle::simulation {

// Every path as long as the next vertex's has been checked. A path's first move is the body's, and no step.
std::size_t BreadthFirstSearch::checkedSteps() const {
  return next_ == vertices_.size() ? maxSteps_ : std::max<std::size_t>(vertices_[next_].moves, 1) - 1;
}

void BreadthFirstSearch::expandNext(Findings& findings) {
  const std::size_t index = next_++;
  const State state = std::move(vertices_[index].state);
  Path path(vertices_[index].moves);
  Plan plan(path.size());
  for (std::size_t at = index, move = path.size(); move-- > 0; at = vertices_[at].parent) {
    path[move] = vertices_[at].move;
    plan[move] = vertices_[at].decision;
  }
  space_.listEnabled(state, enabled_);
  for (std::uint32_t option = 0; option < enabled_.size(); ++option) {
    const std::vector<Transition>& transitions = space_.transitions(state, enabled_[option], path);
    for (std::uint32_t variant = 0; variant < transitions.size() && !findings.isFull(); ++variant) {
      const Transition& transition = transitions[variant];
      path.push_back({enabled_[option].step, &transition});
      plan.push_back({.thread = option, .variant = variant});
      stepsTried_ += path.size();
      findings.add(transition.failures, plan);
      if (transition.ending == Ending::GoesOn) {
        Vertex next{index, path.size(), path.back(), plan.back(), state};
        StateSpace::apply(next.state, enabled_[option], transition);
        if (const Fingerprint print = space_.fingerprint(next.state); seen_.find(print) == nullptr) {
          seen_.put(print, 0);
          findings.add(space_.checkRules(next.state, path), plan);
          vertices_.push_back(std::move(next));
        }
      }
      path.pop_back();
      plan.pop_back();
    }
  }
}

}  // namespace heddle::simulation
