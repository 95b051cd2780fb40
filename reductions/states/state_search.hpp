// The search that remembers states: `--reduction states`.
//
// Lemma (states): two executions that reach one fingerprint can go on in the same ways, so only one has to.
// What they may differ in, who knows of which access, is followed along every path afterwards.
//
// It explores, then analyses the graph, and explores again where that has withdrawn an assumption:
//
// 1. an eager step that is contended, or that keeps others from running;
// 2. a load that can be stale in a way that no interleaving gives. From then on states have views.
//
// Races and livelocks come from the analysis too, and count once a run has shown them.
#pragma once

#include "reductions/strategies/strategy.hpp"

namespace heddle {

/// Its work is the whole search, and stays with one worker and its helpers. If it can't give the verdict it
/// ends with a limit that says why.
std::unique_ptr<Strategy> makeStateSearch(Execution& execution);

}  // namespace heddle
