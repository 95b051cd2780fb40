#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <cwchar>

#include "runtime/machine/modules.hpp"
#include "runtime/machine/scrub.hpp"
#include "runtime/memory/accesses.hpp"

namespace heddle {

/// Checks an access that a library routine makes for the code at `pc`.
inline void noteRangeAnywhere(const volatile void* address, std::size_t size, bool writes,
                              std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc) || size == 0) return;
  notePlainAccess({addressOf(address), size, writes, pc});
  scrubStack();
}

/// The same, except in libstdc++'s own data, which it guards with atomics that have no hook.
inline void noteRange(const volatile void* address, std::size_t size, bool writes, std::uintptr_t pc) {
  if (!modules.cppLibrary.contains(addressOf(address))) noteRangeAnywhere(address, size, writes, pc);
}

/// The same for a write that has already been made, so that loops can't compare what was there before.
inline void noteWritten(const volatile void* address, std::size_t size, std::uintptr_t pc) {
  if (running->quiet != 0 || modules.heddle.contains(pc)) return;
  noteRange(address, size, true, pc);
  if (!running->stack.contains(addressOf(address))) ++running->heapDrift;
}

/// The environment counts as one variable.
inline void noteEnvironment(bool writes, std::uintptr_t pc) {
  noteRange(&environ, sizeof environ, writes, pc);
}

/// A loop that reads on in a file has not stuttered.
inline void noteInput() {
  if (running->quiet == 0) ++running->progress;
}

inline constexpr std::size_t kUnboundedText = ~std::size_t{0} / 2;

/// In bytes, with its terminator, but of at most `limit` characters.
inline std::size_t sizeOfText(const void* text, bool wide, std::size_t limit = kUnboundedText) {
  if (!wide) return std::min(strnlen(static_cast<const char*>(text), limit) + 1, limit);
  limit = std::min<std::size_t>(limit, INT32_MAX);
  return std::min(wcsnlen(static_cast<const wchar_t*>(text), limit) + 1, limit) * sizeof(wchar_t);
}

inline void noteText(const char* text, std::uintptr_t pc, std::size_t limit = kUnboundedText) {
  if (running->quiet == 0) noteRange(text, sizeOfText(text, false, limit), false, pc);
}

}  // namespace heddle
