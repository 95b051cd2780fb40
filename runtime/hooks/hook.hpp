// How a function of the C library, or of the compilers' instrumentation, is taken over.
#pragma once

#include "runtime/arch/x86_64/calls/hook_call.hpp"
#include "runtime/machine/fiber.hpp"

#define HEDDLE_ASM_FUNCTION(name, body)                                                   \
  asm(".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", @function\n" name \
      ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name ", .-" name "\n.popsection\n")

// Fills the CallState of the thread in r11.
#define HEDDLE_ASM_SAVE_CALL                                                         \
  "mov %rbx, (%r11)\n mov %rbp, 8(%r11)\n mov %r12, 16(%r11)\n mov %r13, 24(%r11)\n" \
  "mov %r14, 32(%r11)\n mov %r15, 40(%r11)\n mov %rsp, 48(%r11)\n"

/// Defines `heddle_real_NAME`, which jumps to the next library's function, looked up at the first call.
#define HEDDLE_ASM_REAL(name)                                                                      \
  asm(".pushsection .rodata\n.Lname_" #name ": .asciz \"" #name                                    \
      "\"\n.popsection\n"                                                                          \
      ".pushsection .data\n.p2align 3\n.Lslot_" #name ": .quad heddle_resolve_real, .Lname_" #name \
      "\n"                                                                                         \
      ".popsection\n.hidden heddle_real_" #name "\n");                                             \
  HEDDLE_ASM_FUNCTION("heddle_real_" #name, "lea .Lslot_" #name "(%rip), %r11\n jmp *(%r11)\n")

#define HEDDLE_REAL(result, name, parameters) \
  HEDDLE_ASM_REAL(name);                      \
  extern "C" result heddle_real_##name parameters

/// An exported function that may reach a switch point. Its body is `heddle_hook_NAME`.
#define HEDDLE_ENTRY(result, name, parameters)                                                           \
  HEDDLE_DEFINE_MASKS(name, parameters);                                                                 \
  HEDDLE_ASM_FUNCTION(#name,                                                                             \
                      "mov heddle_running(%rip), %r11\n" HEDDLE_ASM_SAVE_CALL HEDDLE_ASM_SAVE_HOOK_CALL( \
                          name) "jmp heddle_hook_" #name "\n");                                          \
  extern "C" [[gnu::used]] result heddle_hook_##name parameters

/// The same for one that is called too often to save its arguments.
#define HEDDLE_ACCESS_ENTRY(name, parameters)                                                        \
  HEDDLE_ASM_FUNCTION(                                                                               \
      #name, "mov heddle_running(%rip), %r11\n" HEDDLE_ASM_SAVE_CALL "jmp heddle_hook_" #name "\n"); \
  extern "C" [[gnu::used]] void heddle_hook_##name parameters

/// The same for a library's function, which Heddle's own code reaches unchanged.
#define HEDDLE_HOOK(result, name, parameters)                                                            \
  HEDDLE_REAL(result, name, parameters);                                                                 \
  HEDDLE_DEFINE_MASKS(name, parameters);                                                                 \
  HEDDLE_ASM_FUNCTION(#name,                                                                             \
                      "mov heddle_running(%rip), %r11\n cmpb $0, 56(%r11)\n"                             \
                      "jne heddle_real_" #name                                                           \
                      "\n" HEDDLE_ASM_SAVE_CALL HEDDLE_ASM_SAVE_HOOK_CALL(name) "jmp heddle_hook_" #name \
                                                                                "\n");                   \
  extern "C" [[gnu::used]] result heddle_hook_##name parameters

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

/// Whether the call that returns to `pc` is written in the standard library's headers.
inline bool isInLibraryHeader(std::uintptr_t pc) {
  const OutsideTest outside;
  return machine.options.isLibraryCode && machine.options.isLibraryCode(pc - 1);
}

}  // namespace heddle
