#include "runtime/arch/x86_64/calls/stubs.hpp"

#include <cstring>

// Each takes the address of a CallFrame in `base`.
#define HEDDLE_ASM_SAVE_ARGUMENTS(base)                                                        \
  "mov %rdi, (" base ")\n mov %rsi, 8(" base ")\n mov %rdx, 16(" base ")\n mov %rcx, 24(" base \
  ")\n mov %r8, 32(" base ")\n mov %r9, 40(" base ")\n mov %rax, 176(" base                    \
  ")\n"                                                                                        \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 48 + 16 * \\n(" base ")\n .endr\n"
#define HEDDLE_ASM_LOAD_ARGUMENTS(base)                                                  \
  "mov (" base "), %rdi\n mov 8(" base "), %rsi\n mov 16(" base "), %rdx\n mov 24(" base \
  "), %rcx\n"                                                                            \
  "mov 32(" base "), %r8\n mov 40(" base "), %r9\n mov 176(" base                        \
  "), %rax\n"                                                                            \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 48 + 16 * \\n(" base "), %xmm\\n\n .endr\n"

#define HEDDLE_ASM_ENTER                                                                                 \
  "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n mov %rsp, %rbp\n .cfi_def_cfa_register " \
  "%rbp\n"
#define HEDDLE_ASM_LEAVE "leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n"

asm(".hidden heddle_resolve_real, heddle_numbered_stubs, heddle_invoke");

// The slot is in r11.
HEDDLE_ASM_FUNCTION(
    "heddle_resolve_real",
    HEDDLE_ASM_ENTER "sub $192, %rsp\n" HEDDLE_ASM_SAVE_ARGUMENTS(
        "%rsp") "mov %r11, %rdi\n call heddle_fill_slot\n mov %rax, %r11\n" HEDDLE_ASM_LOAD_ARGUMENTS("%rsp")
        HEDDLE_ASM_LEAVE "jmp *%r11\n");

// Each stub puts its number in r10.
HEDDLE_ASM_FUNCTION(
    "heddle_numbered_stubs",
    ".set .Lnumber, 0\n .rept 2048\n .p2align 4\n mov $.Lnumber, %r10d\n jmp .Lcalled\n"
    ".set .Lnumber, .Lnumber + 1\n .endr\n"
    ".Lcalled:\n mov heddle_running(%rip), %r11\n" HEDDLE_ASM_SAVE_CALL HEDDLE_ASM_ENTER
    "sub $192, %rsp\n mov %r10, 184(%rsp)\n" HEDDLE_ASM_SAVE_ARGUMENTS(
        "%rsp") "mov %rsp, %rdi\n call heddle_stub_called\n mov %rax, %r11\n" HEDDLE_ASM_LOAD_ARGUMENTS("%rs"
                                                                                                        "p")
        HEDDLE_ASM_LEAVE "test %r11, %r11\n jz 1f\n jmp *%r11\n 1: ret\n");

// A `long double` result stays on the x87 stack, which Heddle doesn't use.
HEDDLE_ASM_FUNCTION("heddle_invoke",
                    HEDDLE_ASM_ENTER "push %rdi\n mov %rdi, %r10\n mov %rsi, %r11\n"
                    "lea (, %rdx, 8), %rax\n sub %rax, %rsp\n and $-16, %rsp\n"
                    "jmp 2f\n 1: mov 208(%r10, %rdx, 8), %rax\n mov %rax, (%rsp, %rdx, 8)\n"
                    "2: sub $1, %rdx\n jnc 1b\n" HEDDLE_ASM_LOAD_ARGUMENTS("%r10") "call *%r11\n"
                    "mov -8(%rbp), %r10\n mov %rax, 176(%r10)\n movups %xmm0, 48(%r10)\n" HEDDLE_ASM_LEAVE
                    "ret\n");

namespace heddle {

extern "C" {
[[gnu::visibility("hidden")]] void heddle_numbered_stubs();
[[gnu::visibility("hidden")]] void heddle_invoke(CallFrame* frame, std::uintptr_t function,
                                                 std::size_t words);
}

static_assert(kNumberedStubs == 2048 && offsetof(CallFrame, result) == 176 && sizeof(CallFrame) == 208);

std::uintptr_t numberedStub(std::size_t number) {
  return reinterpret_cast<std::uintptr_t>(&heddle_numbered_stubs) + 16 * number;
}

void CallFrame::startList(va_list list, std::size_t named) {
  const struct {
    std::uint32_t integerOffset, vectorOffset;
    void *stack, *registers;
  } start{static_cast<std::uint32_t>(8 * named), sizeof integers, this + 1, this};
  static_assert(sizeof start == sizeof(va_list));
  std::memcpy(list, &start, sizeof start);
}

void CallFrame::invoke(std::uintptr_t function, std::size_t stackWords) {
  heddle_invoke(this, function, stackWords);
}

}  // namespace heddle
