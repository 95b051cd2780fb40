// Lets writes commute: additions whose results are dead, and stores of one value. They change memory, and are
// no events.
//
// Lemma (unordered-additions, equal-stores): if all else that is done to a location happens before or after
// each such write, then no thread can tell their order. To leave them out of the graph only takes edges from
// it, so every real behaviour remains, up to the first access that breaks the premise, which some run
// therefore has. There may be more, so a violation has to be confirmed without this.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

Performed performOnSum(const Operation& operation);
/// For a store within one word.
Performed performEqualStore(const Operation& operation);
/// Call after any other access that the running thread has performed.
void requireOrderWithEqualStores(const Operation& operation);

}  // namespace heddle
