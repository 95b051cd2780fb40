#include "reductions/simulation/shortest_path.hpp"

#include <queue>

#include "reductions/deadline.hpp"

namespace heddle::simulation {
namespace {

constexpr std::size_t kMaxQueuedStates = 3'000'000;
constexpr double kLeastTrimmingSeconds = 1;

Cost costOf(const Path& path) {
  Cost cost{0, path.size()};
  for (const Move& move : path) cost.faults += move.faults();
  return cost;
}

class PathShrinker {
 public:
  PathShrinker(StateSpace& space, const Counterexample& found, bool keepsGoing)
      : space_(space), target_(found.failure), keepsGoing_(keepsGoing) {
    State state = space_.first();
    Path path;
    std::vector<Label> labels;
    for (const Decision& decision : found.plan) {
      space_.listEnabled(state, enabled_);
      const EnabledStep option = enabled_.at(decision.thread);
      const Transition& transition = space_.transitions(state, option, path).at(decision.variant);
      labels.push_back(labelOf(state, option, transition));
      extend(state, path, option, transition);
    }
    best_ = path;
    labels_ = labels;
  }

  [[nodiscard]] const Path& best() const { return best_; }

  void trim(const Deadline& deadline) {
    for (bool improved = true; improved;) {
      improved = false;
      for (std::size_t index = labels_.size(); index-- > 0 && !deadline.passed();) {
        if (index >= labels_.size()) continue;
        std::vector<Label> without = labels_;
        without.erase(without.begin() + static_cast<std::ptrdiff_t>(index));
        std::vector<Label> plain = labels_;
        plain[index].answers.clear();
        improved |= attempt(without) || (best_[index].faults() > 0 && attempt(plain));
      }
    }
  }

  /// Dijkstra's search, with no reduction. True if no path is cheaper than the best.
  bool prove(const Deadline& deadline) {
    struct Vertex {
      std::uint32_t parent = 0;
      Move move;
      State state;
    };
    using Entry = std::pair<Cost, std::uint32_t>;
    std::deque<Vertex> vertices{{.state = space_.first()}};
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    queue.push({});
    FingerprintMap fewestSteps;
    const Cost bound = costOf(best_);
    Path path;
    while (!queue.empty()) {
      if (vertices.size() > kMaxQueuedStates || deadline.passed()) return false;
      const auto [cost, index] = queue.top();
      queue.pop();
      const State state = std::move(vertices[index].state);
      path.resize(cost.steps);
      for (std::uint32_t at = index, depth = path.size(); depth-- > 0; at = vertices[at].parent) {
        path[depth] = vertices[at].move;
      }
      const Verdict verdict = judge(state, path);
      if (verdict == Verdict::Reached) {
        best_ = path;
        return true;
      }
      if (verdict == Verdict::Lost) continue;
      space_.listEnabled(state, enabled_);
      for (const EnabledStep& option : enabled_) {
        for (const Transition& transition : space_.transitions(state, option, path)) {
          Vertex next{index, {option.step, &transition}};
          const Cost nextCost{cost.faults + next.move.faults(), cost.steps + 1};
          const bool goesOn = transition.ending == Ending::GoesOn;
          if (nextCost >= bound || (!goesOn && transition.failures.empty())) continue;
          if (goesOn) StateSpace::apply(next.state = state, option, transition);
          if (transition.failures.empty()) {
            // The budget that is left is part of a state, so all paths to it have as many faults.
            const Fingerprint print = space_.fingerprint(next.state);
            if (const std::uint64_t* known = fewestSteps.find(print); known && *known <= nextCost.steps)
              continue;
            fewestSteps.put(print, nextCost.steps);
          }
          queue.emplace(nextCost, vertices.size());
          vertices.push_back(std::move(next));
        }
      }
    }
    return true;
  }

 private:
  /// A move, in terms that survive the removal of others.
  struct Label {
    Step step;  ///< A delivery's `index` is the message's content.
    std::vector<std::uint64_t> answers;
  };
  enum class Verdict : std::uint8_t { GoesOn, Reached, Lost };

  static Label labelOf(const State& state, const EnabledStep& option, const Transition& transition = {}) {
    Label label{option.step, transition.answers};
    if (option.step.kind == StepKind::Deliver) label.step.index = state.network[option.message].content;
    return label;
  }

  static void extend(State& state, Path& path, const EnabledStep& option, const Transition& transition) {
    path.push_back({option.step, &transition});
    if (transition.ending == Ending::GoesOn) StateSpace::apply(state, option, transition);
  }

  [[nodiscard]] Verdict judge(const std::vector<Failure>& failures) const {
    for (const Failure& failure : failures) {
      if (failure == target_) return Verdict::Reached;
      if (!keepsGoing_) return Verdict::Lost;
    }
    return Verdict::GoesOn;
  }

  Verdict judge(const State& state, const Path& path) {
    if (path.empty()) return Verdict::GoesOn;
    const Transition& last = *path.back().transition;
    if (const Verdict verdict = judge(last.failures); verdict != Verdict::GoesOn) return verdict;
    return last.ending == Ending::GoesOn ? judge(space_.checkRules(state, path)) : Verdict::Lost;
  }

  /// Takes each label that is possible in its turn, and then the first step each time.
  bool attempt(const std::vector<Label>& labels) {
    State state = space_.first();
    Path path;
    std::vector<Label> taken;
    for (std::size_t turn = 0; turn < 2 * labels_.size(); ++turn) {
      space_.listEnabled(state, enabled_);
      const auto option = std::ranges::find_if(enabled_, [&](const EnabledStep& candidate) {
        if (turn < labels.size()) return labelOf(state, candidate).step == labels[turn].step;
        return candidate.isDue() || candidate.step.kind == StepKind::Resume;
      });
      if (option == enabled_.end()) continue;
      const std::vector<Transition>& transitions = space_.transitions(state, *option, path);
      auto transition = transitions.end();
      if (turn < labels.size())
        transition = std::ranges::find(transitions, labels[turn].answers, &Transition::answers);
      if (transition == transitions.end()) transition = transitions.begin();
      taken.push_back(labelOf(state, *option, *transition));
      extend(state, path, *option, *transition);
      if (costOf(path) >= costOf(best_)) return false;
      const Verdict verdict = judge(state, path);
      if (verdict == Verdict::GoesOn) continue;
      if (verdict == Verdict::Lost) return false;
      best_ = std::move(path);
      labels_ = std::move(taken);
      return true;
    }
    return false;
  }

  StateSpace& space_;
  const Failure& target_;
  bool keepsGoing_;
  Path best_;
  std::vector<Label> labels_;  ///< One for each move of the best path.
  std::vector<EnabledStep> enabled_;
};

}  // namespace

ShortestPath shrinkPath(StateSpace& space, const Counterexample& found, bool keepsGoing, double seconds) {
  const Deadline deadline(seconds);
  PathShrinker shrinker(space, found, keepsGoing);
  shrinker.trim(Deadline(std::max(seconds / 2, kLeastTrimmingSeconds)));
  const bool isMinimal = shrinker.prove(deadline);
  return {shrinker.best(), isMinimal};
}

}  // namespace heddle::simulation
