#include "reductions/simulation/breadth_first_search.hpp"

namespace heddle::simulation {
namespace {

/// Effort is counted in the steps of the paths tried, so that the result is the same on every machine.
constexpr std::size_t kMaxEffort = 1'000'000;

class BreadthFirstSearch {
 public:
  BreadthFirstSearch(StateSpace& space, bool keepsGoing, const Slice& slice, Progress& progress)
      : space_(space), keepsGoing_(keepsGoing), slice_(slice), progress_(progress) {}

  std::size_t run(std::size_t maxSteps) {
    for (std::size_t index = 0; index < vertices_.size(); ++index) {
      const std::size_t steps = vertices_[index].steps;
      if (steps == maxSteps || effort_ > kMaxEffort || isOver()) return steps;
      expand(index);
    }
    return maxSteps;
  }

 private:
  struct Vertex {
    std::size_t parent = 0;
    std::size_t steps = 0;
    Move move;
    Decision decision;
    State state;
  };

  [[nodiscard]] bool isOver() const { return !keepsGoing_ && !progress_.findings.empty(); }

  void expand(std::size_t index) {
    const State state = std::move(vertices_[index].state);
    Path path(vertices_[index].steps);
    Plan plan(path.size());
    for (std::size_t at = index, step = path.size(); step-- > 0; at = vertices_[at].parent) {
      path[step] = vertices_[at].move;
      plan[step] = vertices_[at].decision;
    }
    space_.listEnabled(state, enabled_);
    for (std::uint32_t option = 0; option < enabled_.size(); ++option) {
      const std::vector<Transition>& transitions = space_.transitions(state, enabled_[option], path);
      for (std::uint32_t variant = 0; variant < transitions.size() && !isOver(); ++variant) {
        const Transition& transition = transitions[variant];
        path.push_back({enabled_[option].step, &transition});
        plan.push_back({.thread = option, .variant = variant});
        effort_ += path.size();
        note(transition.failures, plan);
        if (transition.ending == Ending::GoesOn) {
          Vertex next{index, path.size(), path.back(), plan.back(), state};
          StateSpace::apply(next.state, enabled_[option], transition);
          arrive(std::move(next), path, plan);
        }
        path.pop_back();
        plan.pop_back();
      }
    }
  }

  void arrive(Vertex vertex, const Path& path, const Plan& plan) {
    const Fingerprint print = space_.fingerprint(vertex.state);
    if (seen_.find(print) != nullptr) return;
    seen_.put(print, 0);
    note(space_.checkRules(vertex.state, path), plan);
    vertices_.push_back(std::move(vertex));
  }

  void note(const std::vector<Failure>& failures, const Plan& plan) {
    const std::size_t known = progress_.findings.size();
    for (const Failure& failure : failures) {
      if (!isOver() && progress_.isNew(failure, slice_)) progress_.findings.push_back({failure, plan});
    }
    if (progress_.findings.size() > known) ++progress_.executions;
  }

  StateSpace& space_;
  bool keepsGoing_;
  const Slice& slice_;
  Progress& progress_;
  std::deque<Vertex> vertices_{{.state = space_.first()}};
  FingerprintMap seen_;
  std::vector<EnabledStep> enabled_;
  std::size_t effort_ = 0;
};

}  // namespace

std::size_t searchShortRuns(StateSpace& space, std::size_t maxSteps, bool keepsGoing, const Slice& slice,
                            Progress& progress) {
  return BreadthFirstSearch(space, keepsGoing, slice, progress).run(maxSteps);
}

}  // namespace heddle::simulation
