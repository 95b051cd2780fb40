// Finds the library function behind a hook when it is first called.
#include <dlfcn.h>

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/native_calls.hpp"

namespace heddle {

struct RealSlot {
  void* function;
  const char* name;
};

extern "C" [[gnu::used]] void* heddle_fill_slot(RealSlot* slot) {
  const OutsideTest outside;
  void* replacement = native::replacementFor(slot->name);
  return slot->function =
             replacement != nullptr && callsExplore() ? replacement : dlsym(RTLD_NEXT, slot->name);
}

// The slot is in r11. No hooked function takes a floating-point argument.
asm(".hidden heddle_resolve_real");
HEDDLE_ASM_FUNCTION("heddle_resolve_real",
                    "push %rdi\n push %rsi\n push %rdx\n push %rcx\n push %r8\n push %r9\n push %rax\n"
                    ".cfi_adjust_cfa_offset 56\n"
                    "mov %r11, %rdi\n call heddle_fill_slot\n mov %rax, %r11\n"
                    "pop %rax\n pop %r9\n pop %r8\n pop %rcx\n pop %rdx\n pop %rsi\n pop %rdi\n"
                    ".cfi_adjust_cfa_offset -56\n"
                    "jmp *%r11\n");

}  // namespace heddle
