// How the runtime reports a violation, or refuses a test.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/host/host.hpp"
#include "runtime/machine/thread.hpp"
#include "runtime/vocabulary/fault.hpp"

namespace heddle {

/// Records the fault, with the running thread's stack unless it has one, and lets the thread go on.
void noteFault(Fault fault);
/// Records the fault and stops the running thread.
[[noreturn]] void fail(Fault fault);
[[noreturn]] void fail(ViolationKind kind, std::string message, const volatile void* variable = nullptr);

/// Ends the check with an error that names the running thread's line.
[[noreturn]] void refuse(std::string message);
/// The same from anywhere, with no line.
[[noreturn]] void giveUp(const std::string& message);

/// Turns crashes into faults, and if `stepSeconds` is not 0, a step that takes longer into a refusal.
void catchSignals(double stepSeconds);
/// Call before what only the worker's own process may do. A helper stops here, and gives the step back.
void leaveToWorker();
/// The timer that `catchSignals` has started, which a forked process does not inherit.
void startStepTimer();

/// An instruction that the test may not execute.
struct Trap {
  std::uintptr_t address = 0;
  std::string description;
};
void setTrap(const Trap& trap);

}  // namespace heddle
