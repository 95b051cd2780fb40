#include "reductions/simulation/shallow_search.hpp"

#include "reductions/simulation/random_walk.hpp"

namespace heddle::simulation {
namespace {

/// About a tenth of a second.
constexpr std::uint64_t kEffortOfSmallTest = 500'000;
constexpr std::uint64_t kShares = 16;
/// About 60 MB.
constexpr std::size_t kMaxStates = 200'000;
constexpr std::size_t kLongestWalk = 200;
constexpr std::size_t kMaxStepsTried = 1'000'000;

}  // namespace

void ShallowSearch::takeShare(std::uint64_t seed, Findings& findings) {
  const auto isOwed = [&] {
    return kEffortOfSmallTest + kShares * (breadthFirstEffort_ + walkingEffort_) < space_.effort();
  };
  while (!breadthFirst_.isDone() && findings.list().empty() && isOwed()) {
    const std::uint64_t before = space_.effort();
    if (breadthFirstEffort_ <= walkingEffort_ && breadthFirst_.states() < kMaxStates) {
      breadthFirst_.expandNext(findings);
      breadthFirstEffort_ += space_.effort() - before;
    } else {
      walkAtRandom(space_, mix(seed, walkingEffort_), std::min(maxSteps_, kLongestWalk), findings);
      walkingEffort_ += space_.effort() - before;
    }
  }
}

std::size_t searchShortRuns(StateSpace& space, std::size_t maxSteps, Findings& findings) {
  BreadthFirstSearch search(space, maxSteps);
  while (!search.isDone() && !findings.isFull() && search.stepsTried() <= kMaxStepsTried)
    search.expandNext(findings);
  return search.checkedSteps();
}

}  // namespace heddle::simulation
