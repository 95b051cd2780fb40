// ucontext, Boost.Context's three primitives, and longjmp. A switch leaves no frame of Heddle's behind.
#include <setjmp.h>
#include <ucontext.h>

#include <bit>
#include <boost/context/detail/fcontext.hpp>
#include <cstdarg>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/machine/contexts.hpp"

asm(".hidden heddle_resume, heddle_start_ucontext, heddle_start_fcontext");

HEDDLE_ASM_FUNCTION("heddle_resume",
                    "mov %rdi, %r11\n mov (%r11), %rbx\n mov 8(%r11), %rbp\n mov 16(%r11), %r12\n"
                    "mov 24(%r11), %r13\n mov 32(%r11), %r14\n mov 40(%r11), %r15\n mov 48(%r11), %rsp\n"
                    "mov 64(%r11), %rdi\n mov 72(%r11), %rsi\n mov 80(%r11), %rdx\n mov 88(%r11), %rcx\n"
                    "mov 96(%r11), %r8\n mov 104(%r11), %r9\n mov %rdi, %rax\n jmp *56(%r11)\n");

// A new context's function is in rbx, and its successor in r12. The `nop` stands for the call that returns
// here.
HEDDLE_ASM_FUNCTION("heddle_start_ucontext",
                    ".cfi_undefined rip\n nop\n call *%rbx\n mov %r12, %rdi\n call heddle_end_context\n");
HEDDLE_ASM_FUNCTION(
    "heddle_start_fcontext",
    ".cfi_undefined rip\n nop\n mov %rax, %rdi\n mov %rdx, %rsi\n call *%rbx\n xor %edi, %edi\n"
    "call heddle_end_context\n");

namespace heddle {

struct Resumption {
  CallState call;
  std::uintptr_t pc;
  std::array<std::uintptr_t, 6> arguments;  ///< The first and the third are also the result.
};

extern "C" {
[[noreturn, gnu::visibility("hidden")]] void heddle_resume(const Resumption& resumption);
[[gnu::visibility("hidden")]] void heddle_start_ucontext();
[[gnu::visibility("hidden")]] void heddle_start_fcontext();
[[noreturn]] void heddle_hook_exit(int status);
}

namespace {

namespace boosted = boost::context::detail;

constexpr std::array kSavedIndices = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
constexpr std::array kArgumentIndices = {REG_RDI, REG_RSI, REG_RDX, REG_RCX, REG_R8, REG_R9};

/// As if `start` had called a hook, with `words` of arguments on the stack.
CallState layOutStart(Context& context, void (*start)(), void (*function)(), const void* successor,
                      std::size_t words) {
  const CallState call{{reinterpret_cast<std::uintptr_t>(function), 0, addressOf(successor)},
                       alignDown(context.stack.end - 8 * words, 16) - 8};
  wordAt(call.stackPointer) = reinterpret_cast<std::uintptr_t>(start) + 1;
  return call;
}

void storeCall(ucontext_t* context, const CallState& call,
               const std::array<std::uintptr_t, 6>& arguments = {}) {
  std::array<std::uintptr_t, NGREG> registers{};
  for (std::size_t index = 0; index < kSavedIndices.size(); ++index) {
    registers[kSavedIndices[index]] = call.registers[index];
    registers[kArgumentIndices[index]] = arguments[index];
  }
  registers[REG_RIP] = wordAt(call.stackPointer);
  registers[REG_RSP] = call.stackPointer + 8;
  kernel::copyOut(static_cast<void*>(context->uc_mcontext.gregs), kernel::bytesOf(registers));
}

void saveContext(ucontext_t* context) {
  storeCall(context, running->call);
  kernel::copyOut(&context->uc_sigmask.__val[0], kernel::peekAt(*running).mask);
}

[[noreturn]] void resumeContext(const ucontext_t* context, Departure departure) {
  kernel::changeMask(kernel::readSignalSet(&context->uc_sigmask));
  const auto registers =
      kernel::copyIn(reinterpret_cast<const std::array<std::uintptr_t, NGREG>*>(&context->uc_mcontext));
  Resumption next{{{}, registers[REG_RSP]}, registers[REG_RIP]};
  for (std::size_t index = 0; index < kSavedIndices.size(); ++index) {
    next.call.registers[index] = registers[kSavedIndices[index]];
    next.arguments[index] = registers[kArgumentIndices[index]];
  }
  switchStacks(next.call.stackPointer - 8, departure);
  heddle_resume(next);
}

/// Boost's handle of a context is the stack pointer of its call. `onTop`, if there is one, returns to that.
[[noreturn]] void resumeFcontext(void* handle, void* data, std::uintptr_t onTop) {
  const std::uintptr_t own = running->call.stackPointer;
  CallState call = switchStacks(addressOf(handle));
  if (call.stackPointer != addressOf(handle)) {
    running->call.stackPointer = 0;
    fail(ViolationKind::Misuse, "switches to a context by a handle that has been used before");
  }
  const std::uintptr_t pc =
      onTop != 0 ? onTop : wordAt(std::exchange(call.stackPointer, call.stackPointer + 8));
  heddle_resume({call, pc, {own, addressOf(data), addressOf(data)}});
}

/// glibc hides it with the thread's pointer guard.
std::uintptr_t stackPointerIn(const __jmp_buf_tag& place) {
  constexpr std::uintptr_t kGuardOffset = 0x30;
  return std::rotr(static_cast<std::uintptr_t>(place.__jmpbuf[6]), 17) ^
         wordAt(running->threadPointer + kGuardOffset);
}

void prepareJump(const __jmp_buf_tag& place) {
  if (!running->stack.contains(running->call.stackPointer)) return;
  kernel::checkJump(stackPointerIn(place), place.__mask_was_saved != 0);
  switchStacks(stackPointerIn(place));
}

}  // namespace

HEDDLE_HOOK(int, getcontext, (ucontext_t * context)) {
  saveContext(context);
  return 0;
}
HEDDLE_HOOK(int, setcontext, (const ucontext_t* context)) { resumeContext(context, Departure::Suspends); }
HEDDLE_HOOK(int, swapcontext, (ucontext_t * own, const ucontext_t* other)) {
  saveContext(own);
  resumeContext(other, Departure::Suspends);
}

HEDDLE_HOOK(void, makecontext, (ucontext_t * context, void (*function)(), int count, ...)) {
  const stack_t given = kernel::copyIn(&context->uc_stack);
  Context& made = makeContext(addressOf(given.ss_sp) + given.ss_size);
  std::array<std::uintptr_t, 6> arguments{};
  const CallState call = layOutStart(made, heddle_start_ucontext, function, kernel::copyIn(&context->uc_link),
                                     std::max(count - 6, 0));
  va_list list;
  va_start(list, count);
  for (int index = 0; index < count; ++index) {
    const auto argument = va_arg(list, std::uintptr_t);
    (index < 6 ? arguments[index] : wordAt(call.stackPointer + 8 * (index - 5))) = argument;
  }
  va_end(list);
  suspendAt(made, call);
  storeCall(context, call, arguments);
}

HEDDLE_ENTRY(void, heddle_end_context, (const ucontext_t* successor)) {
  successor != nullptr ? resumeContext(successor, Departure::Ends) : heddle_hook_exit(0);
}

// The prelude gives Boost's functions these names.
HEDDLE_ENTRY(void*, heddle_make_fcontext,
             (void* top, std::size_t size, void (*function)(boosted::transfer_t))) {
  if (running->outside) return boosted::make_fcontext(top, size, function);
  Context& made = makeContext(addressOf(top));
  suspendAt(made,
            layOutStart(made, heddle_start_fcontext, reinterpret_cast<void (*)()>(function), nullptr, 0));
  return pointerTo(made.call.stackPointer);
}
HEDDLE_ENTRY(boosted::transfer_t, heddle_jump_fcontext, (void* handle, void* data)) {
  if (running->outside) return boosted::jump_fcontext(handle, data);
  resumeFcontext(handle, data, 0);
}
HEDDLE_ENTRY(boosted::transfer_t, heddle_ontop_fcontext,
             (void* handle, void* data, boosted::transfer_t (*function)(boosted::transfer_t))) {
  if (running->outside) return boosted::ontop_fcontext(handle, data, function);
  resumeFcontext(handle, data, reinterpret_cast<std::uintptr_t>(function));
}

HEDDLE_HOOK(void, _longjmp, (__jmp_buf_tag * place, int value)) {
  prepareJump(*place);
  heddle_real__longjmp(place, value);
}

}  // namespace heddle
