// Follows one source of a hazard at a time along the state graph's paths, to tell if the hazard does strike.
#pragma once

#include "reductions/states/analysis/components.hpp"
#include "reductions/states/analysis/hazards.hpp"

namespace heddle::states {

struct Witness {
  enum Outcome : std::uint8_t { None, Found, TooMany } outcome = None;
  std::vector<TransitionId> path;  ///< From the root to the sink.
};

/// A search that would need more gives up.
struct Allowance {
  std::size_t bytes = 0;
  std::uint64_t comparisons = UINT64_MAX;
};

Witness findStrike(const StateGraph& graph, const Components& components, const Hazard& hazard,
                   Allowance allowance);

/// For a staleness hazard, in a graph whose labels all take the newest write: finds an access that can take
/// an older one although no interleaving would let it.
///
/// Lemma (robustness, after Lahav and Margalit, PLDI 2019): a program with no such access has only
/// sequentially consistent executions. The first event of any other, in an order that respects porf, that
/// leaves them takes the write before one that precedes its thread in `Relation::Sequential`. Neither
/// coherence nor psc can have forbidden that. Unlike the paper, this follows a single write through a
/// finished graph, and knows a part of psc.
Witness findNonRobustness(const StateGraph& graph, const Components& components, const Hazard& hazard,
                          Allowance allowance);

}  // namespace heddle::states
