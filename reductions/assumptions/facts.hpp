// What a search learns about a test and must know from its start. Scripts keep those that replay needs.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

/// Plain accesses to these bytes are switch points. A global is named so that it survives a rebuild.
std::string racyFact(std::uintptr_t address, std::size_t size, Symbols& symbols);
/// See `DeferredReads::unordered`.
std::string unorderedFact(std::uintptr_t address, Symbols& symbols);
/// See `Stutters::allowedRetries` and `Stutters::cutSites`.
std::string retriesFact(std::uint32_t retries);
std::string cutFact(std::uint32_t site);

/// Adds those that put the steps which race in this run into one class; see explicit_steps.hpp.
void addConflictFacts(const Facts& known, Facts& learnt);

/// Facts only accumulate. Throws `Uncheckable` for one that makes no sense for this binary.
void applyFacts(const Facts& facts, Execution& execution);
Facts factsForReplay(const Facts& facts);

}  // namespace heddle
