#pragma once

#include <algorithm>
#include <cstring>

#include "runtime/memory/accesses.hpp"
#include "runtime/machine/modules.hpp"

namespace heddle {

/// Checks an access that a library routine makes for the code at `pc`. libstdc++ guards its own data with
/// atomics that have no hook.
inline void noteRange(const volatile void* address, std::size_t size, bool writes, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  if (size != 0 && !modules.cppLibrary.contains(addressOf(address))) {
    notePlainAccess({addressOf(address), size, writes, pc});
  }
}

/// The same for a write that has already been made, so that loops can't compare what was there before.
inline void noteWritten(const volatile void* address, std::size_t size, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  noteRange(address, size, true, pc);
  if (!running->stack.contains(addressOf(address))) ++running->heapDrift;
}

/// A loop that reads on in a file has not stuttered.
inline void noteInput() {
  if (running->quiet == 0) ++running->progress;
}

inline constexpr std::size_t kUnboundedText = ~std::size_t{0} / 2;

inline void noteText(const char* text, std::uintptr_t pc, std::size_t limit = kUnboundedText) {
  if (running->quiet == 0) noteRange(text, std::min(strnlen(text, limit) + 1, limit), false, pc);
}

/// Of a token that `strtok` has found. It has ended the token unless the text did, just before `rest`.
inline void noteToken(const char* token, const char* rest, std::uintptr_t pc) {
  noteText(token, pc);
  if (rest[-1] == 0) noteWritten(rest - 1, 1, pc);
}

}  // namespace heddle
