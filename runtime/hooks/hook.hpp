// How a function of the C library, or of the compilers' instrumentation, is taken over.
#pragma once

#include <algorithm>

#include "runtime/arch/x86_64/calls/stubs.hpp"
#include "runtime/machine/fiber.hpp"

#define HEDDLE_REAL(result, name, parameters) \
  HEDDLE_ASM_REAL(name);                      \
  extern "C" result heddle_real_##name parameters

/// An exported function that may reach a switch point. Its body is `heddle_hook_NAME`.
#define HEDDLE_ENTRY(result, name, parameters) \
  HEDDLE_DEFINE_MASKS(name, parameters);       \
  HEDDLE_ASM_ENTRY(name);                      \
  extern "C" [[gnu::used]] result heddle_hook_##name parameters

/// The same for one that nearly always does.
#define HEDDLE_STEP_ENTRY(result, name, parameters)                    \
  extern "C" HEDDLE_SPANS_SWITCH result heddle_hook_##name parameters; \
  HEDDLE_ENTRY(result, name, parameters)

/// The same for one that is called too often to save its arguments.
#define HEDDLE_ACCESS_ENTRY(name, parameters) \
  HEDDLE_ASM_ACCESS_ENTRY(name);              \
  extern "C" [[gnu::used]] void heddle_hook_##name parameters

/// The same for a library's function, which Heddle's own code reaches unchanged.
#define HEDDLE_HOOK(result, name, parameters) \
  HEDDLE_REAL(result, name, parameters);      \
  HEDDLE_DEFINE_MASKS(name, parameters);      \
  HEDDLE_ASM_HOOK(name);                      \
  extern "C" [[gnu::used]] result heddle_hook_##name parameters

/// The same for one that nearly always reaches a switch point.
#define HEDDLE_STEP_HOOK(result, name, parameters)                     \
  extern "C" HEDDLE_SPANS_SWITCH result heddle_hook_##name parameters; \
  HEDDLE_HOOK(result, name, parameters)

/// An exported function that leaves the thread's CallState alone, so that other hooks may call it.
#define HEDDLE_LEAF(result, name, parameters)                                                \
  extern "C" [[gnu::visibility("default")]] result heddle_leaf_##name parameters asm(#name); \
  result heddle_leaf_##name parameters

/// Takes over a function of the test's libstdc++ and leaves Heddle's own copy of it alone.
#define HEDDLE_VERSIONED(function, symbol, version) \
  asm(".symver " #function ", " symbol "@" version ", remove")

#define HEDDLE_CALLER (::heddle::addressOf(__builtin_return_address(0)))

namespace heddle {

/// Of the running `HEDDLE_ENTRY` or `HEDDLE_HOOK`.
inline std::uintptr_t hookCaller() { return wordAt(running->call.stackPointer); }

/// One that has ended counts until it is joined, since it might as well have run later.
inline std::ptrdiff_t liveThreads() {
  return std::ranges::count_if(
      std::span(machine.threads.data(), machine.program.threads),
      [](const Thread* thread) { return thread->live() || thread->claim == Claim::None; });
}

/// Whether the call that returns to `pc` is written in the standard library's headers.
inline bool isInLibraryHeader(std::uintptr_t pc) {
  const OutsideTest outside;
  return machine.options.isLibraryCode && machine.options.isLibraryCode(pc - 1);
}

}  // namespace heddle
