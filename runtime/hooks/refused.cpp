// Signals: handlers are installed, and none is ever sent.
#include <csignal>

#include "runtime/hooks/binding.hpp"
#include "runtime/hooks/hook.hpp"

namespace heddle {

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
  refuseCall("raise");
  return heddle_real_raise(number);
}

}  // namespace heddle
