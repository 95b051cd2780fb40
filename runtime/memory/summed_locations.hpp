// Lets additions to a counter commute, if their results are dead. They change memory, and are no events.
//
// Lemma (unordered-additions): if each load of a location happens before or after each addition to it, and
// nothing else is done to it, then no thread can tell the order of the additions. To leave them out of the
// graph only takes edges from it, so every real behaviour remains, up to the first access that breaks the
// premise, which some run therefore has. There may be more, so a violation has to be confirmed without this.
#pragma once

#include "runtime/machine/machine.hpp"

namespace heddle {

/// Stops the thread and sets `sumNeedsOrder` if the operation breaks the premise.
Performed performOnSum(const SplitLocation& sum, const Operation& operation);

}  // namespace heddle
