// What the compiler puts in place of `ret`; see jump_return.hpp.
#include "runtime/arch/x86_64/calls/stubs.hpp"

asm(".hidden __x86_return_thunk");
HEDDLE_ASM_FUNCTION("__x86_return_thunk", "lea 8(%rsp), %rsp\n.cfi_adjust_cfa_offset -8\n jmp *-8(%rsp)\n");
