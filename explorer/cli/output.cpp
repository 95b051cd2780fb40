#include "explorer/cli/output.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <filesystem>

#include "explorer/reports/reports.hpp"
#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStandardOutput = "-";

std::string render(const std::string& format, const Result& result) {
  if (format == "json") return jsonReport(result);
  if (format == "junit") return junitReport(result);
  return format == "sarif" ? sarifReport(result) : htmlReport(result);
}

}  // namespace

void say(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

Output::Output(const Options& options) : options_(options) {
  for (const auto& [format, path] : options.reports) {
    if (path == kStandardOutput) stream_ = stderr;
  }
  style_ = {wantsColour(fileno(stream_)), options.explorer};
}

// `explorer --json ./test` lacks a word, and must not cost the user their binary.
void Output::requireExpendable(const std::string& path) const {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  bool isInput = MappedFile(path).bytes().starts_with(ELFMAG) || path.ends_with(".script") ||
                 fs::equivalent(path, options_.checkpointFile, absent);
  for (const std::string& operand : options_.operands) isInput |= fs::equivalent(path, operand, absent);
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

int Output::finish(const Result& result) const {
  const auto complain = [&](const std::string& error) {
    say(stderr, formatSummary({result.binary, error}, {wantsColour(fileno(stderr))}));
  };
  if (result.error.empty()) {
    say(stream_, formatSummary(result, style_));
  } else {
    complain(result.error);
  }
  Verdict verdict = overallVerdict(result);
  for (const auto& [format, path] : options_.reports) {
    try {
      if (path == kStandardOutput) {
        say(stdout, render(format, result));
      } else {
        requireExpendable(path);
        writeFile(path, render(format, result));
      }
    } catch (const std::runtime_error& error) {
      if (error.what() != result.error) complain(error.what());
      verdict = Verdict::Error;
    }
  }
  return exitCode(verdict);
}

}  // namespace heddle
