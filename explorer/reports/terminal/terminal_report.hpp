// The report that people read in a terminal or a CI log. Each text is empty or ends with a newline.
#pragma once

#include <string>

#include "explorer/protocol/result.hpp"

namespace heddle {

struct TerminalStyle {
  bool colour = false;
  std::string explorer = "explorer";  ///< How the replay command names the program.
  bool fullStory = false;             ///< Every step, with the libraries' frames.
};

/// Whether `descriptor` is a terminal, and neither `NO_COLOR` nor `TERM=dumb` forbids colour.
bool wantsColour(int descriptor);

/// What broke, where and why, the turns, the test's output, the script and, if that was saved, its replay
/// command.
std::string formatViolation(const Violation& violation, const std::string& binary,
                            const TerminalStyle& style = {});
/// The test's violations, then its verdict with what that covers, or its error.
std::string formatTestResult(const TestResult& test, const std::string& binary,
                             const TerminalStyle& style = {});
/// What follows the last test: `result.error`, or a count of verdicts if there were several tests.
std::string formatSummary(const Result& result, const TerminalStyle& style = {});

/// Every test, then the summary.
std::string terminalReport(const Result& result, const TerminalStyle& style = {});

}  // namespace heddle
