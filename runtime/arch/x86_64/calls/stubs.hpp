// The machine code through which a call enters a hook, and leaves it for the library's own function.
#pragma once

#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "runtime/arch/x86_64/calls/hook_call.hpp"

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

#define HEDDLE_ASM_STUB(name, body) \
  HEDDLE_ASM_FUNCTION(#name, "mov heddle_running(%rip), %r11\n" body "jmp heddle_hook_" #name "\n")

/// Defines `name`, which saves the CallState and jumps to `heddle_hook_NAME`.
#define HEDDLE_ASM_ACCESS_ENTRY(name) HEDDLE_ASM_STUB(name, HEDDLE_ASM_SAVE_CALL)
/// The same, and it saves the HookCall.
#define HEDDLE_ASM_ENTRY(name) HEDDLE_ASM_STUB(name, HEDDLE_ASM_SAVE_CALL HEDDLE_ASM_SAVE_HOOK_CALL(name))
/// The same again, but from outside the test it jumps to `heddle_real_NAME`.
#define HEDDLE_ASM_HOOK(name)                                        \
  HEDDLE_ASM_STUB(name, "cmpb $0, 56(%r11)\n jne heddle_real_" #name \
                        "\n" HEDDLE_ASM_SAVE_CALL HEDDLE_ASM_SAVE_HOOK_CALL(name))

#define HEDDLE_ASM_RETURN_ZERO(name) HEDDLE_ASM_FUNCTION(#name, "xor %eax, %eax\n ret\n")

namespace heddle {

/// What `HEDDLE_ASM_REAL` jumps through.
struct RealSlot {
  void* function;
  const char* name;
};

/// Defined with the hooks. Fills the slot and returns its function.
extern "C" void* heddle_fill_slot(RealSlot* slot);

/// A call that has come through a numbered stub. It begins as the System V ABI's register save area.
struct CallFrame {
  std::array<std::uintptr_t, 6> integers;
  std::array<std::array<std::uint64_t, 2>, 8> vectors;
  std::uintptr_t result;  ///< Before the call, the number of vector registers that a variadic one uses.
  std::uintptr_t stub;
  std::uintptr_t callersFrame;
  std::uintptr_t returnAddress;

  /// Of the arguments that did not fit in registers.
  [[nodiscard]] std::uintptr_t stackArguments() const { return reinterpret_cast<std::uintptr_t>(this + 1); }
  /// As a frame pointer: a walk from it begins with the caller.
  [[nodiscard]] std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(&callersFrame); }
  /// As `va_start`, in a function whose `named` parameters are all integers or pointers.
  void startList(va_list list, std::size_t named);
  /// Calls `function` with these arguments, of which `stackWords` are on the stack, and keeps its result.
  void invoke(std::uintptr_t function, std::size_t stackWords);
};

inline constexpr std::size_t kNumberedStubs = 2048;
std::uintptr_t numberedStub(std::size_t number);

/// Defined with the hooks. Returns a function that the call goes on to, or 0 to return the frame's result.
extern "C" std::uintptr_t heddle_stub_called(CallFrame* frame);

}  // namespace heddle
