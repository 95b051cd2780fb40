#pragma once

#include "runtime/core/accesses.hpp"
#include "runtime/core/modules.hpp"

namespace heddle {

/// Checks an access that a library routine makes for the code at `pc`. libstdc++ guards its own data with
/// atomics that have no hook.
inline void noteRange(const volatile void* address, std::size_t size, bool writes, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  if (size != 0 && !modules.cppLibrary.contains(addressOf(address))) {
    notePlainAccess({addressOf(address), size, writes, pc});
  }
}

}  // namespace heddle
