#pragma once

#include "explorer/cli/options.hpp"

namespace heddle {

/// Saves counterexamples as BINARY.TEST.N.script. Where two names would give one file, a hash tells them
/// apart.
class ScriptFolder {
 public:
  /// `tests` are all of the binary's, selected or not.
  ScriptFolder(const Options& options, std::vector<std::string> tests)
      : options_(options), tests_(std::move(tests)) {}

  /// Sets `scriptPath`, or writes to the one that it has. Failing that, the violation gets a note.
  void save(const std::string& test, Violation& violation);
  /// Why the first script that could not be saved was not; empty if all were.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  std::string nextPath(const std::string& test);

  const Options& options_;
  std::vector<std::string> tests_;
  std::map<std::string, unsigned> savedByTest_;
  std::string error_;
};

}  // namespace heddle
