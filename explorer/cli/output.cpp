#include "explorer/cli/output.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "explorer/reports/reports.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStandardOutput = "-";

/// Why text for standard output was first lost, or 0.
int textError = 0;

/// Returns 0, or the cause.
int write(std::FILE* stream, std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  return written && std::fflush(stream) == 0 ? 0 : errno;
}

std::system_error standardOutputError(int cause) {
  return {cause, std::generic_category(), "can't write to standard output"};
}

void complain(const std::string& error) {
  say(stderr, formatSummary({.error = error}, {wantsColour(fileno(stderr))}));
}

}  // namespace

void prepareStandardStreams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void say(std::FILE* stream, std::string_view text) {
  const int cause = write(stream, text);
  if (stream == stdout && cause != EPIPE && textError == 0) textError = cause;
}

Output::Output(const Options& options) : options_(options) {
  for (const auto& [format, path] : options.reports) {
    if (path == kStandardOutput) stream_ = stderr;
  }
  style_ = {wantsColour(fileno(stream_)), options.explorer, options.fullStory};
}

// `explorer --json ./test` lacks a word, and must not cost the user their binary.
void Output::requireExpendable(const std::string& path) const {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  bool isInput = MappedFile(path).bytes().starts_with(ELFMAG) || path.ends_with(".script") ||
                 fs::equivalent(path, options_.checkpointFile, absent);
  for (const std::string& operand : options_.operands) isInput |= fs::equivalent(path, operand, absent);
  for (const auto& [option, value] : options_.given)
    isInput |= option == "suppressions" && fs::equivalent(path, value, absent);
  if (isInput) throw CheckError(fmt::format("{} is an input, and will not be overwritten", path));
}

void Output::claimReports() const {
  for (const auto& [format, path] : options_.reports) {
    if (path == kStandardOutput) continue;
    requireExpendable(path);
    if (!fs::is_fifo(path)) writeFile(path, "");
  }
}

void Output::claimLogs() const {
  for (const std::string& path : {options_.settings.graphsFile, options_.settings.traceFile}) {
    if (path.empty()) continue;
    requireExpendable(path);
    if (!fs::is_fifo(path)) writeFile(path, "");
  }
}

void Output::print(const TestResult& test, const std::string& binary) const {
  say(stream_, formatTestResult(test, binary, style_));
}

int Output::finishText() {
  if (textError == 0) return 0;
  complain(standardOutputError(textError).what());
  return exitCode(Verdict::Error);
}

void Output::writeReport(const std::string& path, const std::string& text) const {
  if (path != kStandardOutput) {
    requireExpendable(path);
    writeFile(path, text);
  } else if (const int cause = write(stdout, text); cause != 0) {
    throw standardOutputError(cause);
  }
}

int Output::finish(const Result& result) const {
  if (result.error.empty()) {
    say(stream_, formatSummary(result, style_));
  } else {
    complain(result.error);
  }
  bool lost = finishText() != 0;
  for (const ReportFormat& format : kReportFormats) {
    const auto path = options_.reports.find(format.name);
    try {
      if (path != options_.reports.end()) writeReport(path->second, format.render(result));
    } catch (const std::runtime_error& error) {
      if (error.what() != result.error) complain(error.what());
      lost = true;
    }
  }
  return lost ? exitCode(Verdict::Error) : exitCode(result);
}

}  // namespace heddle
