// Signals within the process. No real one is ever sent.
#pragma once

#include <csignal>

#include "runtime/kernel/kernel_thread.hpp"

namespace heddle::kernel {

/// Holds all that are pending. Its home is below all that threads make.
inline constexpr ObjectId kPendingSignals = 2;

struct Signal {
  std::int32_t number = 0;
  std::int32_t code = 0;
  std::uint64_t value = 0;
  std::uint64_t thread = 0;  ///< A `pthread_t`, or 0 if it is for the process.
  std::uint64_t taker =
      0;  ///< Of one for the process: the thread that is to run its handler, if one was free to.
};

struct Disposition {
  std::uintptr_t handler = 0;  ///< Or `SIG_DFL`, or `SIG_IGN`.
  SignalSet mask = 0;
  std::int64_t flags = 0;
};

/// Whether handlers have run, and whether one of them lacked `SA_RESTART`.
enum class Handled : std::uint8_t { None, Restarting, Interrupting };

/// Acts on each pending signal that the running thread does not block. With `mayDefer` the search may leave
/// them.
Handled deliverSignals(bool mayDefer = false);
/// `target` is null for the process.
void sendSignal(Signal signal, Thread* target, const char* call);

/// Such as "SIGINT".
std::string signalName(int number);
siginfo_t informationOn(const Signal& signal);

Disposition dispositionOf(int number);
Disposition exchangeDisposition(int number, Disposition next);

SignalSet readSignalSet(const sigset_t* set);
void setMask(SignalSet mask);
/// The same, and runs the handlers of the signals that are due before or after.
void changeMask(SignalSet mask);
/// Call before a `longjmp` to this stack pointer.
void checkJump(std::uintptr_t stackPointer, bool restoresMask);
/// Lets senders know of the thread that the running one is about to start.
void publishChild();

// In pending_signals.cpp.
void addPending(const Signal& signal, const char* call);
/// Lets any thread handle the signals for the process that were meant for this one.
void passOnSignals(const Thread& taker);
/// Those for the process, and for the running thread.
SignalSet pendingSignals();
/// One whose handler the running thread may run. Its number is 0 if there is none.
Signal takeToHandle(SignalSet wanted, bool onlyLooks);
/// The result is its number, and the data the `Signal`.
Reply awaitSignal(SignalSet wanted, Nanoseconds timeout, const char* call);
/// Whoever they are for. False if there was none.
bool discardPending(int number);

}  // namespace heddle::kernel
