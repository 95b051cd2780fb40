// What `--reduction auto` does beyond `optimal`: symmetry, and locations whose stores need no order.
//
// The first execution is surveyed for both. Each is then assumed, and checked in every run. If a check
// fails, or a run ends in a violation, the search starts again without them, so the verdict is `optimal`'s.
#pragma once

#include "explorer/engine/ledger.hpp"
#include "explorer/engine/role_swap.hpp"

namespace heddle {

bool isShortcutFact(const std::string& fact);
/// The execution must be at its beginning.
void applyShortcuts(const Facts& facts, Execution& execution);
bool usesShortcuts(const Execution& execution);

/// Call before and after the first run of a search.
void beginSurvey(Execution& execution, const Ledger& ledger);
void endSurvey(Execution& execution, Ledger& ledger, bool complete);

/// Call after each run while shortcuts are in use. `complete` is unset for one that ended blocked.
void checkShortcuts(Execution& execution, RoleSwap& roles, Ledger& ledger, bool complete, bool sawRule);
void abandonShortcuts(Ledger& ledger);

}  // namespace heddle
