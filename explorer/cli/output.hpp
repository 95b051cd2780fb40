// Where results go: the terminal and the report files.
#pragma once

#include <cstdio>

#include "explorer/cli/options.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"

namespace heddle {

class Output {
 public:
  explicit Output(const Options& options);

  /// Empties every file that the run will write. A bad path is then refused before the search, and a run that
  /// is killed leaves no earlier verdict behind. Throws `CheckError` or `std::system_error`.
  void claimReports() const;
  void claimLogs() const;

  void print(const TestResult& test, const std::string& binary) const;
  /// Prints the summary, writes the reports, and returns the exit status.
  [[nodiscard]] int finish(const Result& result) const;
  /// For a command that only prints. Returns the exit status: 0, unless some of the text was lost.
  [[nodiscard]] static int finishText();

 private:
  void writeReport(const std::string& path, const std::string& text) const;
  void requireExpendable(const std::string& path) const;

  const Options& options_;
  std::FILE* stream_ = stdout;
  TerminalStyle style_;
};

/// Makes a failed write an error rather than a signal, and keeps other files from taking a closed stream's
/// number.
void prepareStandardStreams();

/// Writes and flushes. A failure on standard output shows in the exit status, unless the reader has gone
/// away.
void say(std::FILE* stream, std::string_view text);

}  // namespace heddle
