#pragma once

#include "explorer/cli/options.hpp"

namespace heddle {

/// Saves counterexamples as BINARY.TEST.N.script.
class ScriptFolder {
 public:
  explicit ScriptFolder(const Options& options) : options_(options) {}

  /// Sets each violation's `scriptPath`, or gives it a note that says why the script could not be saved.
  void save(TestResult& test);

 private:
  const Options& options_;
  std::map<std::string, unsigned> savedByStem_;  ///< Two tests' names may give one stem.
};

}  // namespace heddle
