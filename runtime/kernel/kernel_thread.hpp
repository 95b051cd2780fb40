// What the modelled kernel knows of a thread. Only the thread itself reads it.
#pragma once

#include "runtime/kernel/transaction.hpp"
#include "runtime/machine/extras.hpp"

namespace heddle::kernel {

/// A bit for each signal, as in the first word of a `sigset_t`.
using SignalSet = std::uint64_t;
constexpr SignalSet only(int signal) { return SignalSet{1} << (signal - 1); }

class InterruptibleCall;

struct KernelThread {
  std::uint32_t homes = 0;  ///< How many it has made.
  SignalSet mask = 0;
  bool watches = false;  ///< It looks for signals at each switch point.
  bool isLooking =
      false;  ///< For those, or for a cancellation: the operations that do so are not interrupted.
  bool hasInterruptingHandler = false;  ///< It knows of one without `SA_RESTART`.
  bool cancelIsDisabled = false;
  List<TimerReading> readings;      ///< Up to when it has counted each periodic timer's expiries.
  std::uintptr_t handlerFrame = 0;  ///< Above the frames of the handler that it is running, if it is.
  InterruptibleCall* call = nullptr;
  const Operation* awaited = nullptr;  ///< What it is trying again and again, between looks for signals.
};

/// A thread that has asked for this is no longer symmetric with another.
inline KernelThread& kernelThread() {
  KernelThread*& own = extras().kernel;
  if (own == nullptr) own = makeInternal(KernelThread{});
  return *own;
}

inline const KernelThread& peekAt(const Thread& thread) {
  static constexpr KernelThread kUntouched;
  return thread.extras == nullptr || thread.extras->kernel == nullptr ? kUntouched : *thread.extras->kernel;
}

}  // namespace heddle::kernel
