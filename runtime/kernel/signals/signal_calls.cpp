// The calls that send, block, catch and wait for signals.
#include <fmt/format.h>
#include <unistd.h>

#include "runtime/hooks/threading/threads.hpp"
#include "runtime/kernel/call.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/kernel/words.hpp"

namespace heddle::kernel {
namespace {

/// glibc keeps 32 and 33 for itself.
bool isSignal(int number) { return number >= 1 && number <= 64 && number != 32 && number != 33; }

/// Heddle needs these even where the test keeps the real kernel.
bool isCrash(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
}

void writeSignalSet(sigset_t* set, SignalSet signals) { copyOut(&set->__val[0], signals); }

/// Returns an `errno`.
int sendTo(Thread* target, int number, int code, sigval value, const char* call) {
  if (number != 0 && !isSignal(number)) return EINVAL;
  if (number != 0) sendSignal({number, code, addressOf(value.sival_ptr)}, target, call);
  return 0;
}

void requireOwnProcess(pid_t process, const char* call) {
  if (process == getpid()) return;
  refuse(fmt::format("{} for another process is not modelled: run its part in a thread of the test", call));
}

// As at any system call, the signals that have been sent arrive first.
Disposition changeDisposition(int number, const Disposition& next) {
  if (peekAt(*running).watches) deliverSignals();
  return exchangeDisposition(number, next);
}

Result waitForSignal(const sigset_t* set, siginfo_t* information, Nanoseconds timeout, Restart restart) {
  const SignalSet wanted = readSignalSet(set);
  Call("sigwait", {wanted, static_cast<Value>(timeout)}).begin();
  InterruptibleCall wait(restart);
  const SignalSet mask = peekAt(*running).mask;
  if ((wanted & ~mask) != 0) {
    fail(ViolationKind::Misuse, "waits for a signal that the thread does not block");
  }
  const Reply reply =
      awaitSignal(wanted, restart == Restart::Always ? timeout : wait.cutShort(timeout), "sigwait");
  if (reply.result > 0 && information != nullptr)
    copyOut(information, informationOn(reply.data.as<Signal>()));
  return wait.finish(reply.result);
}

int suspend(const sigset_t* mask, const char* call) {
  Call(call, {addressOf(mask)}).begin();
  InterruptibleCall wait(Restart::Never, mask);
  return returning(awaitSignal(0, kForever, call).result);
}

}  // namespace

HEDDLE_HOOK(int, sigaction, (int number, const struct sigaction* action, struct sigaction* previous)) {
  if (usesRealKernel()) return heddle_real_sigaction(number, isCrash(number) ? nullptr : action, previous);
  if (!isSignal(number) || (action != nullptr && (number == SIGKILL || number == SIGSTOP)))
    return returning(-EINVAL);
  const Disposition before =
      action == nullptr
          ? dispositionOf(number)
          : changeDisposition(number, {reinterpret_cast<std::uintptr_t>(copyIn(&action->sa_handler)),
                                       readSignalSet(&action->sa_mask), copyIn(&action->sa_flags)});
  if (previous == nullptr) return 0;
  struct sigaction told {};
  told.sa_handler = reinterpret_cast<sighandler_t>(before.handler);
  told.sa_mask.__val[0] = before.mask;
  told.sa_flags = static_cast<int>(before.flags);
  copyOut(previous, told);
  return 0;
}

namespace {

sighandler_t installHandler(int number, sighandler_t handler, int flags) {
  if (!isSignal(number) || number == SIGKILL || number == SIGSTOP || handler == SIG_ERR) {
    errno = EINVAL;
    return SIG_ERR;
  }
  const Disposition next{reinterpret_cast<std::uintptr_t>(handler), 0, flags};
  return reinterpret_cast<sighandler_t>(changeDisposition(number, next).handler);
}

}  // namespace

HEDDLE_HOOK(sighandler_t, signal, (int number, sighandler_t handler)) {
  if (usesRealKernel()) return isCrash(number) ? SIG_DFL : heddle_real_signal(number, handler);
  return installHandler(number, handler, SA_RESTART);
}
// What `signal` is in strict C.
HEDDLE_HOOK(sighandler_t, __sysv_signal, (int number, sighandler_t handler)) {
  if (usesRealKernel()) return isCrash(number) ? SIG_DFL : heddle_real___sysv_signal(number, handler);
  return installHandler(number, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

// Handlers run on the thread's own stack.
HEDDLE_HOOK(int, sigaltstack, (const stack_t* /*stack*/, stack_t* previous)) {
  return heddle_real_sigaltstack(nullptr, previous);
}

HEDDLE_HOOK(int, pthread_sigmask, (int how, const sigset_t* set, sigset_t* previous)) {
  if (usesRealKernel()) return heddle_real_pthread_sigmask(how, set, previous);
  if (set != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
  const SignalSet before = peekAt(*running).mask;
  if (set != nullptr) {
    const SignalSet given = readSignalSet(set);
    changeMask(how == SIG_BLOCK ? before | given : how == SIG_UNBLOCK ? before & ~given : given);
  }
  if (previous != nullptr) writeSignalSet(previous, before);
  return 0;
}
HEDDLE_HOOK(int, sigprocmask, (int how, const sigset_t* set, sigset_t* previous)) {
  return returning(-heddle_hook_pthread_sigmask(how, set, previous));
}

HEDDLE_HOOK(int, sigpending, (sigset_t * set)) {
  if (usesRealKernel()) return heddle_real_sigpending(set);
  Call("sigpending", {addressOf(set)}).begin();
  writeSignalSet(set, pendingSignals() & peekAt(*running).mask);
  return 0;
}

HEDDLE_HOOK(int, raise, (int number)) {
  const bool isFatal = number == SIGABRT || number == SIGSEGV || number == SIGTRAP;
  if (isFatal) fail(ViolationKind::Crash, "the program raises a fatal signal");
  if (goesToRealKernel("raise")) return heddle_real_raise(number);
  return returning(-sendTo(running, number, SI_TKILL, {}, "raise"));
}

HEDDLE_HOOK(int, kill, (pid_t process, int number)) {
  if (goesToRealKernel("kill")) return heddle_real_kill(process, number);
  requireOwnProcess(process, "kill");
  return returning(-sendTo(nullptr, number, SI_USER, {}, "kill"));
}
HEDDLE_HOOK(int, sigqueue, (pid_t process, int number, sigval value)) {
  if (goesToRealKernel("sigqueue")) return heddle_real_sigqueue(process, number, value);
  requireOwnProcess(process, "sigqueue");
  return returning(-sendTo(nullptr, number, SI_QUEUE, value, "sigqueue"));
}

HEDDLE_HOOK(int, pthread_kill, (pthread_t handle, int number)) {
  if (goesToRealKernel("pthread_kill")) return heddle_real_pthread_kill(handle, number);
  return sendTo(&threadNamed(handle, "sends a signal to"), number, SI_TKILL, {}, "pthread_kill");
}
HEDDLE_HOOK(int, tgkill, (pid_t process, pid_t task, int number)) {
  if (goesToRealKernel("tgkill")) return heddle_real_tgkill(process, task, number);
  requireOwnProcess(process, "tgkill");
  for (Thread* thread : std::span(machine.threads.data(), machine.program.threads)) {
    if (taskIdOf(*thread) == task) return returning(-sendTo(thread, number, SI_TKILL, {}, "tgkill"));
  }
  return returning(-ESRCH);
}
HEDDLE_HOOK(int, pthread_sigqueue, (pthread_t handle, int number, sigval value)) {
  if (goesToRealKernel("pthread_sigqueue")) return heddle_real_pthread_sigqueue(handle, number, value);
  return sendTo(&threadNamed(handle, "sends a signal to"), number, SI_QUEUE, value, "pthread_sigqueue");
}

HEDDLE_HOOK(int, sigwait, (const sigset_t* set, int* number)) {
  if (goesToRealKernel("sigwait")) return heddle_real_sigwait(set, number);
  copyOut(number, static_cast<int>(waitForSignal(set, nullptr, kForever, Restart::Always)));
  return 0;
}
HEDDLE_HOOK(int, sigtimedwait, (const sigset_t* set, siginfo_t* information, const timespec* limit)) {
  if (goesToRealKernel("sigtimedwait")) return heddle_real_sigtimedwait(set, information, limit);
  const auto timeout = limit == nullptr ? kForever : durationOf(copyIn(limit));
  return returning(timeout ? waitForSignal(set, information, *timeout, Restart::Never) : -EINVAL);
}
HEDDLE_HOOK(int, sigwaitinfo, (const sigset_t* set, siginfo_t* information)) {
  return heddle_hook_sigtimedwait(set, information, nullptr);
}

HEDDLE_HOOK(int, sigsuspend, (const sigset_t* mask)) {
  if (goesToRealKernel("sigsuspend")) return heddle_real_sigsuspend(mask);
  return suspend(mask, "sigsuspend");
}
HEDDLE_HOOK(int, pause, ()) {
  if (goesToRealKernel("pause")) return heddle_real_pause();
  return suspend(nullptr, "pause");
}

}  // namespace heddle::kernel
