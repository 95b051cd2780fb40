// Reads-from equivalence for a location that many threads only store to.
//
// Each writer stores to a copy of its own, and a load chooses a copy, so the stores are never ordered.
//
// Lemma (reads-from): a load can still return each value that it could before, so every real behaviour
// remains. There may be more, so a violation has to be confirmed without the split.
#pragma once

#include "runtime/memory/split_locations.hpp"

namespace heddle {

Performed performOnCopies(const Split& split, const Operation& operation);

}  // namespace heddle
