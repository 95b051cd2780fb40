#include "explorer/coordinator/search_state.hpp"

#include <algorithm>

namespace heddle {

bool SearchState::absorb(const reply::Progress& progress) {
  const std::size_t factsBefore = facts.size();
  facts.insert(progress.facts.begin(), progress.facts.end());
  if (facts.size() > factsBefore) {
    begun = false;
    tally = {};
    pending.clear();
    return false;
  }
  tally.merge(progress.tally);
  for (const Finding& finding : progress.findings) {
    const auto matches = [&](const Suspect& suspect) { return sameFault(suspect.finding, finding); };
    if (!endedByFinding() && std::none_of(suspects.begin(), suspects.end(), matches)) {
      suspects.push_back({finding, facts});
    }
  }
  return true;
}

request::Explore SearchState::explore(Work work, double seconds, std::uint64_t executions) const {
  request::Explore request{std::move(work), facts, seconds, executions};
  for (const Suspect& suspect : suspects) {
    request.known.push_back({suspect.finding.kind, suspect.finding.where});
  }
  return request;
}

std::vector<Work> deal(const Work& work, std::size_t hands) {
  std::vector<Work> dealt;
  std::uint64_t nextSeed = work.firstSeed;
  for (Frontier& frontier : work.frontier.deal(hands)) {
    const std::uint64_t seeds = work.seeds / hands + (dealt.size() < work.seeds % hands ? 1 : 0);
    dealt.push_back({std::move(frontier), nextSeed, seeds});
    nextSeed += seeds;
  }
  return dealt;
}

}  // namespace heddle
