// Who gets a signal, and what it does there.
#include <fmt/format.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstring>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle::kernel {
namespace {

constexpr SignalSet kUnblockable = only(SIGKILL) | only(SIGSTOP);
constexpr SignalSet kIgnoredByDefault = only(SIGCHLD) | only(SIGCONT) | only(SIGURG) | only(SIGWINCH);
constexpr SignalSet kStopping = only(SIGSTOP) | only(SIGTSTP) | only(SIGTTIN) | only(SIGTTOU);

/// Only the thread itself writes it once it has started, so threads that send no signals do not conflict.
struct Published {
  SignalSet mask;
  std::uint32_t children;
  std::uint32_t watches;
};

void publish(const Thread& thread, const Published& state) {
  if (imports().sendsSignals) perform(exchanging(wordIn(Table::Masks, thread.pathHash), blobOf(state).name));
}

void publishMask(SignalSet mask) { publish(*running, {mask, running->children, peekAt(*running).watches}); }

Published publishedBy(const Thread& thread) {
  return Blob{loadWord(wordIn(Table::Masks, thread.pathHash))}.as<Published>();
}

/// A thread that does not block the signal. Linux asks the root first, and then has no order.
struct Recipient {
  Thread* thread = nullptr;
  bool watches = false;
};

bool takes(const Thread& thread, const Published& state, int number) {
  return (state.mask & only(number)) == 0 && perform(lookingForEnd(thread)).read == 0;
}

void findRecipient(Thread& thread, int number, bool descends, Recipient& found) {
  const Published state = publishedBy(thread);
  if (takes(thread, state, number)) {
    if (found.thread == nullptr || chooseAmong(2) == 1) found = {&thread, state.watches != 0};
    if (thread.parent == nullptr) return;
  }
  for (std::uint32_t child = 0; descends && child < state.children; ++child) {
    findRecipient(*thread.offspring[child], number, true, found);
  }
}

Recipient recipientOf(int number, Thread* target) {
  Recipient found;
  findRecipient(target != nullptr ? *target : rootThread(), number, target == nullptr, found);
  return found;
}

bool hasHandler(const Disposition& disposition) {
  return disposition.handler > reinterpret_cast<std::uintptr_t>(SIG_IGN);
}

bool ignores(const Disposition& disposition, int number) {
  return disposition.handler == 0 ? (only(number) & kIgnoredByDefault) != 0 : !hasHandler(disposition);
}

void actByDefault(const Disposition& disposition, int number) {
  if (ignores(disposition, number)) return;
  if ((only(number) & kStopping) != 0) {
    refuse(fmt::format("{} stops the process, which is not modelled: give it a handler", signalName(number)));
  }
  fail(ViolationKind::Crash,
       number == SIGPIPE
           ? "SIGPIPE ends the program: the other end is closed, and the signal is not ignored"
           : signalName(number) + " ends the program: it has no handler, and a thread does not block it");
}

void runHandler(const Signal& signal, const Disposition& disposition) {
  KernelThread& own = kernelThread();
  const HookState entry = *running;
  const KernelThread before = own;
  if ((disposition.flags & SA_RESETHAND) != 0) exchangeDisposition(signal.number, {});
  own.mask |= disposition.mask | ((disposition.flags & SA_NODEFER) != 0 ? 0 : only(signal.number));
  own.call = nullptr;
  own.awaited = nullptr;
  own.handlerFrame = addressOf(&before);
  {
    siginfo_t information = informationOn(signal);
    ucontext_t context{};
    const Looking interruptible(false);
    reinterpret_cast<void (*)(int, siginfo_t*, void*)>(disposition.handler)(signal.number, &information,
                                                                            &context);
  }
  own.call = before.call;
  own.awaited = before.awaited;
  own.handlerFrame = before.handlerFrame;
  running->call = entry.call, running->hook = entry.hook;
  own.mask = before.mask;
  ++running->progress;
}

}  // namespace

std::string signalName(int number) {
  const OutsideTest outside;
  const char* name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

siginfo_t informationOn(const Signal& signal) {
  siginfo_t information{.si_signo = signal.number, .si_code = signal.code};
  information.si_pid = getpid();
  information.si_uid = getuid();
  information.si_value.sival_ptr = pointerTo(signal.value);
  return information;
}

Handled deliverSignals(bool mayDefer) {
  const Looking looking;
  Handled handled = Handled::None;
  if (mayDefer && (takeToHandle(~kernelThread().mask, true).number == 0 || chooseAmong(2) == 1))
    return handled;
  for (Signal signal; (signal = takeToHandle(~kernelThread().mask, false)).number != 0;) {
    const Disposition disposition = dispositionOf(signal.number);
    if (!hasHandler(disposition)) {
      actByDefault(disposition, signal.number);
      continue;
    }
    runHandler(signal, disposition);
    handled = std::max(handled,
                       (disposition.flags & SA_RESTART) != 0 ? Handled::Restarting : Handled::Interrupting);
  }
  return handled;
}

// A thread that unblocks a signal publishes its mask and then looks, and a sender that finds the signal
// blocked adds it and then looks again. So one of them acts on it. Likewise one of them passes on a signal
// whose thread blocks it, or ends.
void sendSignal(Signal signal, Thread* target, const char* call) {
  const Looking looking;
  signal.thread = target != nullptr ? target->threadPointer : 0;
  if (target == running) {
    addPending(signal, call);
    deliverSignals();
    return;
  }
  if (!imports().sendsSignals) {
    refuse(fmt::format("{} is not modelled if it is looked up at run time: call it by name", call));
  }
  machine.identityWasRead = true;
  Recipient recipient = recipientOf(signal.number, target);
  signal.taker = recipient.thread != nullptr ? recipient.thread->threadPointer : 0;
  addPending(signal, call);
  if (Thread* chosen = recipient.thread; target == nullptr && chosen != nullptr && chosen != running &&
                                         recipient.watches &&
                                         !takes(*chosen, publishedBy(*chosen), signal.number)) {
    passOnSignals(*chosen);
    recipient = {};
  }
  if (recipient.thread == nullptr) recipient = recipientOf(signal.number, target);
  if (recipient.thread == running) deliverSignals();
  if (recipient.thread == nullptr || recipient.thread == running) return;
  const Disposition disposition = dispositionOf(signal.number);
  if (hasHandler(disposition) && recipient.watches) {
    noteInterruptionOf(*recipient.thread);
    noteCaveat(
        "the handler of the signal from {line} runs only at switch points, not between plain accesses");
  } else if (discardPending(signal.number)) {
    if (!hasHandler(disposition)) return actByDefault(disposition, signal.number);
    refuse(
        fmt::format("{} goes to a thread that was started before its handler was installed, which is not "
                    "modelled: install the handler first, or in that thread",
                    signalName(signal.number)));
  }
}

Disposition dispositionOf(int number) {
  const Blob set{loadWord(wordIn(Table::Dispositions, number))};
  if (!set.empty() || !inheritance.taken) return set.as<Disposition>();
  const OutsideTest outside;
  struct sigaction real {};
  sigaction(number, nullptr, &real);
  return {reinterpret_cast<std::uintptr_t>(real.sa_handler), real.sa_mask.__val[0], real.sa_flags};
}

Disposition exchangeDisposition(int number, Disposition next) {
  const Blob previous{perform(exchanging(wordIn(Table::Dispositions, number), blobOf(next).name)).read};
  if (ignores(next, number)) discardPending(number);
  if (hasHandler(next)) {
    KernelThread& own = kernelThread();
    // The signals of crashes never return to a call.
    const SignalSet crashes = only(SIGSEGV) | only(SIGBUS) | only(SIGFPE) | only(SIGILL) | only(SIGABRT);
    own.hasInterruptingHandler |= (next.flags & SA_RESTART) == 0 && (only(number) & crashes) == 0;
    own.watches = imports().sendsSignals;
    publishMask(own.mask);
    updateInterruptibility();
  }
  return previous.as<Disposition>();
}

SignalSet readSignalSet(const sigset_t* set) { return copyIn(&set->__val[0]) & ~kUnblockable; }

// The mask is state that a loop may change and change back.
void setMask(SignalSet mask) {
  const SignalSet before = std::exchange(kernelThread().mask, mask);
  running->heapDrift += static_cast<std::uint32_t>(mix(mask, 0) - mix(before, 0));
  // A hook may keep the old mask, to give it back.
  forgetResults(mix(running->hook.history, before));
  publishMask(mask);
}

void changeMask(SignalSet mask) {
  const SignalSet before = peekAt(*running).mask;
  if (mask == before) return;
  if (peekAt(*running).watches) deliverSignals();
  setMask(mask);
  if ((mask & ~before) != 0 && peekAt(*running).watches) passOnSignals(*running);
  if ((before & ~mask) != 0) deliverSignals();
}

void checkJump(std::uintptr_t stackPointer, bool restoresMask) {
  const KernelThread& own = peekAt(*running);
  if (own.handlerFrame != 0 && stackPointer > own.handlerFrame) {
    refuse("a jump out of a signal's handler is not modelled: have the handler set a flag and return");
  }
  if (restoresMask && own.mask != 0)
    noteCaveat("the jump at {line} leaves the thread's blocked signals as they are");
}

void publishChild() {
  if (!imports().sendsSignals) return;
  const KernelThread& own = peekAt(*running);
  publish(makeNextChild(), {own.mask, 0, own.watches});
  publish(*running, {own.mask, running->children + 1, own.watches});
}

}  // namespace heddle::kernel
