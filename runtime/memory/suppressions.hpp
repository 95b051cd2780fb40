// Decides which races and leaks `--suppressions` excuses.
//
// A race is excused if either access matches, so matching is a property of one access. The search first makes
// the bytes of any race racy, as `--races explore` does. Only accesses to those bytes are then matched, and
// those that do not match are checked against each other, in records that no excused access supersedes.
#pragma once

#include "runtime/memory/accesses.hpp"

namespace heddle {

/// Call right after the switch point of a plain access to racy bytes, or an atomic operation on them.
void checkRacyAccess(const MemoryAccess& access, bool atomic);

/// Whether a race of the running thread may pass: it matches, and the search has no more to learn from it.
bool isRaceExcused(const MemoryAccess& access, const AccessRecord& other);

bool isLeakSuppressed(std::uint32_t allocationTrace);

}  // namespace heddle
