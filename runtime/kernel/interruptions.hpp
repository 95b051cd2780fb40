// How signals and cancellation reach a thread that runs or waits.
//
// Such a thread looks for them before each switch point. It can't block on two locations, so it waits by
// trying its operation and looking, in turn. The search sees that as a loop that stutters.
#pragma once

#include <csignal>

#include "runtime/kernel/kernel_thread.hpp"
#include "runtime/machine/fiber.hpp"

namespace heddle::kernel {

/// Whether a wait goes on after a signal's handler has run.
enum class Restart : std::uint8_t { Always, IfAsked, Never };

/// A cancellation point. While it exists, an operation that blocks may end without having written.
class InterruptibleCall {
 public:
  /// `mask`, if there is one, is the thread's for the time being.
  explicit InterruptibleCall(Restart restart, const sigset_t* mask = nullptr);
  InterruptibleCall(const InterruptibleCall&) = delete;
  InterruptibleCall& operator=(const InterruptibleCall&) = delete;
  ~InterruptibleCall();

  /// Returns 0 in place of `timeout` if the search has a signal from outside the test end the wait.
  Nanoseconds cutShort(Nanoseconds timeout);
  /// Turns the `-EAGAIN` of a wait that was cut short or has timed out into `-EINTR`, if a signal ended it.
  Result finish(Result result);
  /// For a sleep: whether a handler runs in its course.
  [[nodiscard]] bool isEndedBySignal() const;

  const Restart restart;
  /// The caller has to put things in order first, and then call `testCancel`.
  bool defersCancel = false;
  bool wasInterrupted = false;

 private:
  bool isRegistered_ = false;
  bool waits_ = false;
  bool wasCutShort_ = false;
  bool didWatch_ = false;
  std::optional<SignalSet> mask_;
};

/// Sets `isInterruptible` from the running thread's other state.
void updateInterruptibility();

/// While one exists, the thread's operations are not interrupted. With `looks` unset, they are again.
class Looking {
 public:
  explicit Looking(bool looks = true) : before_(std::exchange(kernelThread().isLooking, looks)) {
    updateInterruptibility();
  }
  Looking(const Looking&) = delete;
  Looking& operator=(const Looking&) = delete;
  ~Looking() {
    kernelThread().isLooking = before_;
    updateInterruptibility();
  }

 private:
  bool before_;
};

/// Ends the thread if it has been cancelled.
void testCancel();
void requestCancel(const Thread& thread);
/// Call once a signal or a cancellation is on its way to the thread.
void noteInterruptionOf(const Thread& thread);

/// The thread that the running one will start next, which others may then look up.
const Thread& makeNextChild();
/// Call these around a spawn, and before a thread's end. They keep what others need to know of it.
KernelThread* prepareChild();
void adoptChild(Thread& child, KernelThread* state);
void announceEnd();
/// Whether `announceEnd` says anything, which `lookingForEnd` then reads as not 0.
bool endsAreAnnounced();
Operation lookingForEnd(const Thread& thread);

}  // namespace heddle::kernel
