// What goes wrong in a run: violations, and things that can't be checked.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/operation.hpp"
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
  std::vector<Backtrace> origins;  ///< Their lines stand for each `{origin}` in turn.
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

/// The test can't be checked, or a script does not fit it.
class Uncheckable : public std::runtime_error {
 public:
  explicit Uncheckable(const std::string& message, std::uint32_t scriptLine = 0)
      : std::runtime_error(message), scriptLine_(scriptLine) {}
  Uncheckable(const Refusal& refusal, const SourceLine& where)
      : Uncheckable((where.file.empty() ? "" : where.file + ":" + std::to_string(where.line) + ": ") +
                    refusal.message) {}

  [[nodiscard]] std::uint32_t scriptLine() const { return scriptLine_; }

 private:
  std::uint32_t scriptLine_;
};

}  // namespace heddle
