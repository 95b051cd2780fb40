// What `--reduction auto` does beyond `optimal`: symmetry, and locations whose stores need no order.
//
// The first execution is surveyed for both. Each is then assumed, and checked in every run. If a check
// fails, or a run ends in a violation, the search starts again without them, so the verdict is `optimal`'s.
#pragma once

#include "reductions/results.hpp"
#include "reductions/assumptions/permutation_check.hpp"

namespace heddle {

bool isShortcutFact(const std::string& fact);
/// The execution must be at its beginning.
void applyShortcuts(const Facts& facts, Execution& execution);
bool usesShortcuts(const Execution& execution);

/// Call before and after the first run of a search.
void beginSurvey(Execution& execution, const Results& results);
void endSurvey(Execution& execution, Results& results, bool complete);

/// Call after each run while shortcuts are in use. `complete` is unset for one that ended blocked.
void checkShortcuts(Execution& execution, PermutationCheck& roles, Results& results, bool complete, bool sawRule);
void abandonShortcuts(Results& results);

}  // namespace heddle
