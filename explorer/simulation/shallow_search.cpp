#include "explorer/simulation/shallow_search.hpp"

namespace heddle::simulation {
namespace {

/// Effort is counted in the steps of the paths tried, so that the result is the same on every machine.
constexpr std::size_t kMaxEffort = 1'000'000;

class ShallowSearch {
 public:
  ShallowSearch(StateSpace& space, bool keepsGoing, const request::Explore& request,
                reply::Progress& progress)
      : space_(space), keepsGoing_(keepsGoing), request_(request), progress_(progress) {}

  std::size_t run(std::size_t maxSteps) {
    for (std::size_t index = 0; index < arrivals_.size(); ++index) {
      const std::size_t steps = arrivals_[index].steps;
      if (steps == maxSteps || effort_ > kMaxEffort || isOver()) return steps;
      expand(index);
    }
    return maxSteps;
  }

 private:
  struct Arrival {
    std::size_t parent = 0;
    std::size_t steps = 0;
    Move move;
    Decision decision;
    State state;
  };

  [[nodiscard]] bool isOver() const { return !keepsGoing_ && !progress_.findings.empty(); }

  void expand(std::size_t index) {
    const State state = std::move(arrivals_[index].state);
    Path path(arrivals_[index].steps);
    Plan plan(path.size());
    for (std::size_t at = index, step = path.size(); step-- > 0; at = arrivals_[at].parent) {
      path[step] = arrivals_[at].move;
      plan[step] = arrivals_[at].decision;
    }
    space_.offer(state, offers_);
    for (std::uint32_t offer = 0; offer < offers_.size(); ++offer) {
      const std::vector<Transition>& transitions = space_.transitions(state, offers_[offer], path);
      for (std::uint32_t variant = 0; variant < transitions.size() && !isOver(); ++variant) {
        const Transition& transition = transitions[variant];
        path.push_back({offers_[offer].step, &transition});
        plan.push_back({.thread = offer, .variant = variant});
        effort_ += path.size();
        note(transition.findings, plan);
        if (transition.ending == Transition::Ending::GoesOn) {
          Arrival next{index, path.size(), path.back(), plan.back(), state};
          StateSpace::apply(next.state, offers_[offer], transition);
          arrive(std::move(next), path, plan);
        }
        path.pop_back();
        plan.pop_back();
      }
    }
  }

  void arrive(Arrival arrival, const Path& path, const Plan& plan) {
    const Fingerprint print = space_.fingerprint(arrival.state);
    if (seen_.find(print) != nullptr) return;
    seen_.put(print, 0);
    note(space_.judge(arrival.state, path), plan);
    arrivals_.push_back(std::move(arrival));
  }

  void note(const std::vector<Finding>& findings, const Plan& plan) {
    const std::size_t known = progress_.findings.size();
    for (Finding finding : findings) {
      finding.plan = plan;
      if (!isOver()) report(std::move(finding), request_, progress_);
    }
    if (progress_.findings.size() > known) ++progress_.tally.executions;
  }

  StateSpace& space_;
  bool keepsGoing_;
  const request::Explore& request_;
  reply::Progress& progress_;
  std::deque<Arrival> arrivals_{{.state = space_.first()}};
  FingerprintMap seen_;
  std::vector<Offer> offers_;
  std::size_t effort_ = 0;
};

}  // namespace

std::size_t searchShortRuns(StateSpace& space, std::size_t maxSteps, bool keepsGoing,
                            const request::Explore& request, reply::Progress& progress) {
  return ShallowSearch(space, keepsGoing, request, progress).run(maxSteps);
}

}  // namespace heddle::simulation
