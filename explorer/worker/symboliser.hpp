// Puts the test's present state into the user's words: lines, variables and values.
#pragma once

#include "explorer/protocol/result.hpp"
#include "explorer/symbols/symbols.hpp"
#include "runtime/host/host.hpp"

namespace heddle {

/// The calls inside libraries that lead from the user's line to the stack's end. Of many, those at both ends.
LibraryFrames libraryFrames(const std::vector<StackLine>& lines);

class Symboliser final : public SourceNames {
 public:
  Symboliser(Symbols& symbols, Program& program) : symbols_(symbols), program_(program) {}

  [[nodiscard]] Symbols& symbols() const { return symbols_; }

  [[nodiscard]] Program& program() const { return program_; }

  SourceLine userLine(const Backtrace& stack) override { return symbols_.userLine(stack); }
  bool haveOneSource(std::uintptr_t one, std::uintptr_t other) override {
    return symbols_.haveOneSource(one, other);
  }
  std::optional<std::string> globalName(std::uintptr_t address) override {
    return symbols_.globalName(address);
  }
  std::optional<std::uintptr_t> globalAddress(const std::string& name) override {
    return symbols_.globalAddress(name);
  }

  std::string objectName(const ThreadView& thread) override;

  /// Call on the host's stack after threads have moved, and before asking for a name.
  void refresh();
  /// As of the last `refresh`.
  [[nodiscard]] const Backtrace& stack(ThreadId thread) const { return stacks_[thread]; }

  /// `acting` is the stack of the thread whose names are preferred.
  Variable variable(std::uintptr_t address, std::size_t size, const Backtrace& acting);
  std::string show(const Variable& variable, const void* bytes, std::size_t size, const Backtrace& acting);

  /// Its kind, line, message and notes. Call before another step is taken.
  Violation describe(const Fault& fault);

 private:
  Surroundings surroundings(const Backtrace& acting);

  Symbols& symbols_;
  Program& program_;
  std::vector<Backtrace> stacks_;
  std::vector<std::pair<const ThreadView*, EventId>> captured_;
  std::vector<Backtrace> ordered_;
  std::vector<HeapBlockView> blocks_;
  std::vector<std::uintptr_t> threadPointers_;
  std::size_t knownBlocks_ = 0;
};

}  // namespace heddle
