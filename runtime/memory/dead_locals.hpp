// Finds an access that happens after a local's end, and so races with nothing.
//
// A byte of a stack is dead from the end of a scope until a scope begins there. Code without hooks begins its
// scopes unseen, so a byte in one of its frames is never dead. Nor is one that such code is seen to write.
#pragma once

#include "runtime/memory/accesses.hpp"

namespace heddle {

void markAsDead(Range local);
void noteScopeBegin(Range local);
/// Before the first thread starts, no record shows a write.
inline void noteSoloAccess(const MemoryAccess& access) {
  if (access.writes && running->stack.contains(access.address))
    noteScopeBegin({access.address, access.address + access.size});
}
/// For the access's bytes in `part`, which lie in a page of another thread's stack that has `deadBytes`.
[[gnu::noinline]] void checkDeadLocals(ShadowPage& page, Range part, const MemoryAccess& access, bool atomic);
/// The same in the running thread's own stack.
[[gnu::noinline]] void checkOwnDeadLocals(ShadowPage& page, Range part, const MemoryAccess& access,
                                          bool atomic);

}  // namespace heddle
