#include "reductions/work.hpp"

#include <algorithm>

namespace heddle {

void Tally::merge(const Tally& other) {
  // A simulation counts traces without running them, so the sums saturate rather than wrap.
  executions += std::min(other.executions, ~executions);
  blocked += std::min(other.blocked, ~blocked);
  dropped += std::min(other.dropped, ~dropped);
  states += other.states;
  for (const auto& [key, goal] : other.goals) goals.try_emplace(key, goal).first->second.met |= goal.met;
  for (const auto& [name, uses] : other.pruned) pruned[name] += uses;
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
  caveats.insert(other.caveats.begin(), other.caveats.end());
  limits.insert(other.limits.begin(), other.limits.end());
  deepening.insert(other.deepening.begin(), other.deepening.end());
  orderSites.insert(other.orderSites.begin(), other.orderSites.end());
  metWeakReads |= other.metWeakReads;
  metSpuriousEvents |= other.metSpuriousEvents;
}

}  // namespace heddle
