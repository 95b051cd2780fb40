#include "explorer/simulation/shortest_path.hpp"

#include <queue>

#include "explorer/simulation/deadline.hpp"
#include "explorer/simulation/scribe.hpp"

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
  PathShrinker(StateSpace& space, const Finding& target, bool keepsGoing)
      : space_(space), target_(target), keepsGoing_(keepsGoing) {
    State state = space_.first();
    Path path;
    std::vector<Wish> wishes;
    for (const Decision& decision : target.plan) {
      space_.offer(state, offers_);
      const Offer offer = offers_.at(decision.thread);
      const Transition& transition = space_.transitions(state, offer, path).at(decision.variant);
      wishes.push_back(wishOf(state, offer, transition));
      extend(state, path, offer, transition);
    }
    best_ = path;
    wishes_ = wishes;
  }

  [[nodiscard]] const Path& best() const { return best_; }

  void trim(const Deadline& deadline) {
    for (bool improved = true; improved;) {
      improved = false;
      for (std::size_t index = wishes_.size(); index-- > 0 && !deadline.hasPassed();) {
        if (index >= wishes_.size()) continue;
        std::vector<Wish> without = wishes_;
        without.erase(without.begin() + static_cast<std::ptrdiff_t>(index));
        std::vector<Wish> plain = wishes_;
        plain[index].answers.clear();
        improved |= attempt(without) || (best_[index].faults() > 0 && attempt(plain));
      }
    }
  }

  /// Dijkstra's search, with no reduction. True if no path is cheaper than the best.
  bool prove(const Deadline& deadline) {
    struct Arrival {
      std::uint32_t parent = 0;
      Move move;
      State state;
    };
    using Entry = std::pair<Cost, std::uint32_t>;
    std::deque<Arrival> arrivals{{.state = space_.first()}};
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    queue.push({});
    FingerprintMap fewestSteps;
    const Cost bound = costOf(best_);
    Path path;
    while (!queue.empty()) {
      if (arrivals.size() > kMaxQueuedStates || deadline.hasPassed()) return false;
      const auto [cost, index] = queue.top();
      queue.pop();
      const State state = std::move(arrivals[index].state);
      path.resize(cost.steps);
      for (std::uint32_t at = index, depth = path.size(); depth-- > 0; at = arrivals[at].parent) {
        path[depth] = arrivals[at].move;
      }
      const Verdict verdict = judge(state, path);
      if (verdict == Verdict::Reached) {
        best_ = path;
        return true;
      }
      if (verdict == Verdict::Lost) continue;
      space_.offer(state, offers_);
      for (const Offer& offer : offers_) {
        for (const Transition& transition : space_.transitions(state, offer, path)) {
          Arrival next{index, {offer.step, &transition}};
          const Cost nextCost{cost.faults + next.move.faults(), cost.steps + 1};
          const bool goesOn = transition.ending == Transition::Ending::GoesOn;
          if (nextCost >= bound || (!goesOn && transition.findings.empty())) continue;
          if (goesOn) StateSpace::apply(next.state = state, offer, transition);
          if (transition.findings.empty()) {
            // The budget that is left is part of a state, so all paths to it have as many faults.
            const Fingerprint print = space_.fingerprint(next.state);
            if (const std::uint64_t* known = fewestSteps.find(print); known && *known <= nextCost.steps)
              continue;
            fewestSteps.put(print, nextCost.steps);
          }
          queue.emplace(nextCost, arrivals.size());
          arrivals.push_back(std::move(next));
        }
      }
    }
    return true;
  }

 private:
  /// A move, in terms that survive the removal of others.
  struct Wish {
    Step step;  ///< A delivery's `index` is the message's content.
    std::vector<std::uint64_t> answers;
  };
  enum class Verdict : std::uint8_t { GoesOn, Reached, Lost };

  static Wish wishOf(const State& state, const Offer& offer, const Transition& transition = {}) {
    Wish wish{offer.step, transition.answers};
    if (offer.step.kind == StepKind::Deliver) wish.step.index = state.mail[offer.letter].content;
    return wish;
  }

  static void extend(State& state, Path& path, const Offer& offer, const Transition& transition) {
    path.push_back({offer.step, &transition});
    if (transition.ending == Transition::Ending::GoesOn) StateSpace::apply(state, offer, transition);
  }

  [[nodiscard]] Verdict judge(const std::vector<Finding>& findings) const {
    for (const Finding& finding : findings) {
      if (isSameFault(finding, target_)) return Verdict::Reached;
      if (!keepsGoing_) return Verdict::Lost;
    }
    return Verdict::GoesOn;
  }

  Verdict judge(const State& state, const Path& path) {
    if (path.empty()) return Verdict::GoesOn;
    const Transition& last = *path.back().transition;
    if (const Verdict verdict = judge(last.findings); verdict != Verdict::GoesOn) return verdict;
    return last.ending == Transition::Ending::GoesOn ? judge(space_.judge(state, path)) : Verdict::Lost;
  }

  /// Takes each wish that is possible in its turn, and then the first step each time.
  bool attempt(const std::vector<Wish>& wishes) {
    State state = space_.first();
    Path path;
    std::vector<Wish> granted;
    for (std::size_t turn = 0; turn < 2 * wishes_.size(); ++turn) {
      space_.offer(state, offers_);
      const auto offer = std::ranges::find_if(offers_, [&](const Offer& candidate) {
        if (turn < wishes.size()) return wishOf(state, candidate).step == wishes[turn].step;
        return candidate.isDue() || candidate.step.kind == StepKind::Resume;
      });
      if (offer == offers_.end()) continue;
      const std::vector<Transition>& transitions = space_.transitions(state, *offer, path);
      auto transition = transitions.end();
      if (turn < wishes.size())
        transition = std::ranges::find(transitions, wishes[turn].answers, &Transition::answers);
      if (transition == transitions.end()) transition = transitions.begin();
      granted.push_back(wishOf(state, *offer, *transition));
      extend(state, path, *offer, *transition);
      if (costOf(path) >= costOf(best_)) return false;
      const Verdict verdict = judge(state, path);
      if (verdict == Verdict::GoesOn) continue;
      if (verdict == Verdict::Lost) return false;
      best_ = std::move(path);
      wishes_ = std::move(granted);
      return true;
    }
    return false;
  }

  StateSpace& space_;
  const Finding& target_;
  bool keepsGoing_;
  Path best_;
  std::vector<Wish> wishes_;  ///< One for each move of the best path.
  std::vector<Offer> offers_;
};

}  // namespace

reply::Shrunk shrinkPath(Runner& runner, StateSpace& space, const Assignment& assignment,
                         const request::Minimise& request) {
  const Deadline deadline(request.seconds);
  PathShrinker shrinker(space, request.finding, assignment.settings.keepGoing);
  shrinker.trim(Deadline(std::max(request.seconds / 2, kLeastTrimmingSeconds)));
  const bool minimal = shrinker.prove(deadline);

  Answers answers;
  Scribe scribe(answers, runner, 0);
  space.forgetPosition();
  runner.begin(Mode::Exhaustive, scribe);
  for (const Move& move : shrinker.best()) {
    answers.expect(move.transition->answers);
    scribe.take(move.step);
  }
  return {scribe.script(assignment), minimal};
}

}  // namespace heddle::simulation
