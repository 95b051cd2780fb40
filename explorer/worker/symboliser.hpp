// Puts the test's present state into the user's words: lines, variables and values.
#pragma once

#include "explorer/protocol/result.hpp"
#include "explorer/symbols/symbols.hpp"
#include "runtime/machine/machine.hpp"

namespace heddle {

/// "root", or "thread 0" for the first that was started.
std::string threadName(ThreadId thread);
/// "file:line", without the file's folders.
std::string shortLine(const SourceLine& where);

class Symboliser {
 public:
  explicit Symboliser(Symbols& symbols) : symbols_(symbols) {}

  [[nodiscard]] Symbols& symbols() const { return symbols_; }

  /// Call on the host's stack after threads have moved, and before asking for a name.
  void refresh();
  /// As of the last `refresh`.
  [[nodiscard]] const Backtrace& stack(ThreadId thread) const { return stacks_[thread]; }

  /// `acting` is the stack of the thread whose names are preferred.
  Variable variable(std::uintptr_t address, std::size_t size, const Backtrace& acting);
  std::string show(const Variable& variable, const void* bytes, std::size_t size, const Backtrace& acting);

  SourceLine lineOf(const Fault& fault);
  /// Its kind, line, message and notes. Call before another step is taken.
  Violation describe(const Fault& fault);

  /// Throws `Uncheckable` if the runtime has refused the test.
  void throwIfRefused();

 private:
  Surroundings surroundings(const Backtrace& acting);

  Symbols& symbols_;
  std::vector<Backtrace> stacks_;
  std::vector<std::pair<const Thread*, EventId>> captured_;
  std::vector<Backtrace> ordered_;
  std::vector<HeapBlockView> blocks_;
  std::vector<std::uintptr_t> threadPointers_;
  std::size_t knownBlocks_ = 0;
};

}  // namespace heddle
