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
  return true;
}

Work SearchState::whole() const {
  return sampled() ? Work{{}, settings.seed, settings.iterations} : Work{Frontier::whole()};
}

bool TestState::absorb(SearchState& search, const reply::Progress& progress) {
  if (!search.absorb(progress)) return false;
  const bool dropsBound = main.settings.preemptions && !search.settings.preemptions;
  if (dropsBound && (!progress.findings.empty() || !progress.tally.limits.empty())) {
    search.error = "it has met something that may lie beyond the bound";
    return false;
  }
  for (const Finding& finding : progress.findings) {
    const auto matches = [&](const Witness& witness) { return sameViolation(witness.finding, finding); };
    if (!endedByFinding() && std::ranges::none_of(witnesses, matches)) {
      Witness& witness =
          witnesses.emplace_back(Witness{finding, search.settings, search.facts, &search == &states});
      if (witness.byStates) witness.settings.reduction = main.settings.reduction;
    }
  }
  return true;
}

request::Explore TestState::explore(const SearchState& search, Work work, double seconds,
                                    std::uint64_t executions) const {
  request::Explore request{std::move(work), search.facts, seconds, executions};
  for (const Witness& witness : witnesses) {
    request.known.push_back({witness.finding.kind, witness.finding.where});
  }
  return request;
}

std::vector<Work> split(const Work& work, std::size_t parts) {
  std::vector<Work> pieces;
  std::uint64_t nextSeed = work.firstSeed;
  for (Frontier& frontier : work.frontier.deal(parts)) {
    const std::uint64_t seeds = work.seeds / parts + (pieces.size() < work.seeds % parts ? 1 : 0);
    pieces.push_back({std::move(frontier), nextSeed, seeds});
    nextSeed += seeds;
  }
  return pieces;
}

}  // namespace heddle
