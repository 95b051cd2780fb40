// Calls that would block the worker or escape the model. docs/guarantees.md has the table of all calls.
#include <csignal>

#include "runtime/hooks/hook.hpp"

namespace heddle {

// Run directly, a binary may do these while it has one thread, so that its other tests are unaffected.
extern "C" [[gnu::used]] void heddle_check_call(const char* name) {
  std::size_t live = 0;
  for (const Thread* thread : std::span(machine.threads.data(), machine.program.threads))
    live += thread->live() ? 1 : 0;
  if (machine.options.explored || live > 1) refuse(std::string(name) + " is not modelled");
}

#define HEDDLE_REFUSED(name)                                                                              \
  HEDDLE_ASM_REAL(name);                                                                                  \
  HEDDLE_ASM_FUNCTION(#name,                                                                              \
                      "mov heddle_running(%rip), %r11\n cmpb $0, 56(%r11)\n jne heddle_real_" #name       \
                      "\n"                                                                                \
                      "push %rdi\n push %rsi\n push %rdx\n push %rcx\n push %r8\n push %r9\n push %rax\n" \
                      ".cfi_adjust_cfa_offset 56\n lea .Lname_" #name                                     \
                      "(%rip), %rdi\n call heddle_check_call\n"                                           \
                      "pop %rax\n pop %r9\n pop %r8\n pop %rcx\n pop %rdx\n pop %rsi\n pop %rdi\n"        \
                      ".cfi_adjust_cfa_offset -56\n jmp heddle_real_" #name "\n");

#include "runtime/hooks/refused.def"

namespace {

/// Heddle needs the signals of crashes and of its watchdog, and a worker the one that asks for its work.
bool isReserved(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT ||
         (machine.options.explored && (number == SIGVTALRM || number == SIGURG));
}

}  // namespace

HEDDLE_HOOK(int, sigaction, (int number, const struct sigaction* action, struct sigaction* previous)) {
  return heddle_real_sigaction(number, isReserved(number) ? nullptr : action, previous);
}

HEDDLE_HOOK(sighandler_t, signal, (int number, sighandler_t handler)) {
  return isReserved(number) ? SIG_DFL : heddle_real_signal(number, handler);
}

HEDDLE_HOOK(int, sigaltstack, (const stack_t* /*stack*/, stack_t* previous)) {
  return heddle_real_sigaltstack(nullptr, previous);
}

// All threads share the worker's mask, and no signal is ever sent to them.
HEDDLE_HOOK(int, pthread_sigmask, (int how, const sigset_t* mask, sigset_t* previous)) {
  return heddle_real_pthread_sigmask(how, machine.options.explored ? nullptr : mask, previous);
}
HEDDLE_HOOK(int, sigprocmask, (int how, const sigset_t* mask, sigset_t* previous)) {
  return heddle_hook_pthread_sigmask(how, mask, previous);
}

HEDDLE_HOOK(int, raise, (int number)) {
  if (number == SIGABRT || number == SIGSEGV || number == SIGTRAP)
    fail(ViolationKind::Crash, "the program raises a fatal signal");
  heddle_check_call("raise");
  return heddle_real_raise(number);
}

}  // namespace heddle
