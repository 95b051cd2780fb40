// What a stack says about a step: the user's line, the library call that it makes, and whether `main` is
// over.
#pragma once

#include "explorer/counterexample/story.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/worker/symboliser.hpp"

namespace heddle {

class CallSites {
 public:
  /// The program must be at its beginning.
  explicit CallSites(Symboliser& symboliser);

  /// A deed that has only its thread and its place.
  Deed deedAt(ThreadId thread, const Backtrace& stack);

 private:
  Phrase describeCall(const std::string& function, const SourceLine& caller);
  std::string describeTeardown(const std::vector<StackLine>& lines);

  Symboliser& symboliser_;
  Sources sources_;
  bool beginsInMain_ = false;
};

}  // namespace heddle
