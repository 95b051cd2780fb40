#include "reductions/simulation/shallow_search.hpp"

#include "reductions/simulation/random_walk.hpp"

namespace heddle::simulation {
namespace {

/// About a tenth of a second.
constexpr std::uint64_t kEffortOfSmallTest = 500'000;
/// Shallow bugs are found early or not at all, so this much comes at half of the effort, and then a
/// sixteenth.
constexpr std::uint64_t kOpeningEffort = 3'000'000;
constexpr std::uint64_t kShares = 16;
/// About 60 MB.
constexpr std::size_t kMaxStates = 200'000;
constexpr std::size_t kLongestWalk = 200;
constexpr std::size_t kMaxStepsTried = 1'000'000;

}  // namespace

void ShallowSearch::takeShare(std::uint64_t seed, Findings& findings) {
  const auto isOwed = [&] {
    const std::uint64_t shared = space_.effort() - std::min(space_.effort(), kEffortOfSmallTest);
    return breadthFirstEffort_ + walkingEffort_ <
           std::max(std::min(shared / 2, kOpeningEffort), shared / kShares);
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
