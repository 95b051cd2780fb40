// What goes wrong in a run: violations, and things that can't be checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/thread.hpp"
#include "runtime/vocabulary/source_line.hpp"
#include "runtime/vocabulary/violation_kind.hpp"

namespace heddle {

/// In `text`, `{variable}` stands for the memory at `address` and `{thread}` for `thread`.
struct Remark {
  std::string text;
  Backtrace stack;
  ThreadId thread = kNoThread;
  EventId event = 0;  ///< The step that it speaks of, if the fault needs that to have run.
  std::string quote;  ///< The test's own words, which follow `text` as they are.
  SourceLine where;   ///< If the test names it; otherwise `stack` gives it.
  std::uintptr_t address = 0;
  std::size_t size = 0;
};

struct Fault {
  ViolationKind kind = ViolationKind::Assertion;
  std::string message;  ///< As a remark's text, if `size` is not 0.
  SourceLine where;     ///< If the test names it; otherwise `stack` gives it.
  Backtrace stack;
  std::uintptr_t address = 0;
  std::size_t size = 0;
  std::vector<Remark> remarks;
  ThreadId thread = kNoThread;
  EventId event = 0;
  bool byRule = false;  ///< Arose while a rule was evaluated, and so stops no thread.
};

struct Refusal {
  std::string message;
  Backtrace stack;
};

/// The calling fiber's frames, without Heddle's own at the inner end.
Backtrace captureStack();

/// Records the fault, with the running thread's stack unless it has one, and lets the thread go on.
void noteFault(Fault fault);
/// Records the fault and stops the running thread.
[[noreturn]] void fail(Fault fault);
[[noreturn]] void fail(ViolationKind kind, std::string message, const volatile void* variable = nullptr);

/// Ends the check with an error that names the running thread's line.
[[noreturn]] void refuse(std::string message);
/// The same from anywhere, with no line. The host defines it.
[[noreturn]] void giveUp(const std::string& message);

/// Turns crashes into faults, and if `stepSeconds` is not 0, a step that takes longer into a refusal.
void catchSignals(double stepSeconds);

/// An instruction that the test may not execute.
struct Trap {
  std::uintptr_t address = 0;
  std::string description;
};
void setTrap(const Trap& trap);

}  // namespace heddle
