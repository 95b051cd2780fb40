#include "explorer/reports/terminal/terminal_report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "explorer/protocol/names.hpp"
#include "explorer/reports/terminal/advice.hpp"
#include "explorer/reports/terminal/paint.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/wording.hpp"

namespace heddle {
namespace {

constexpr std::size_t kBranchPointsShown = 5;

std::string_view inkOf(Verdict verdict) {
  if (verdict == Verdict::Verified) return ink::kGreen;
  return verdict == Verdict::Bounded || verdict == Verdict::Incomplete ? ink::kYellow : ink::kRed;
}

/// `verdict: message`, with any further lines of the message indented.
std::string verdictLines(Verdict verdict, std::string_view message, const TerminalStyle& style) {
  std::string text = paint(style, inkOf(verdict), name(verdict));
  std::string_view separator = ": ";
  for (const std::string& line : splitLines(message)) {
    text += fmt::format("{}{}", separator, printable(line));
    separator = "\n  ";
  }
  return text + '\n';
}

std::string estimate(const TestResult& test) {
  const auto done = static_cast<double>(test.tally.executions);
  if (!test.estimatedExecutions || *test.estimatedExecutions <= done) return {};
  return fmt::format("  That is about {:.2g}% of an estimated {:.2g} executions.\n",
                     std::min(99.0, 100 * done / *test.estimatedExecutions), *test.estimatedExecutions);
}

std::string branchPoints(const TestResult& test, const TerminalStyle& style) {
  double total = 0;
  for (const BranchPoint& point : test.branchPoints) total += static_cast<double>(point.alternatives);
  if (total == 0) return {};
  Sources sources;
  std::string text = fmt::format("\n{}\n", paint(style, ink::kBold, "The lines that branch most:"));
  for (std::size_t index = 0; index < std::min(test.branchPoints.size(), kBranchPointsShown); ++index) {
    const BranchPoint& point = test.branchPoints[index];
    const std::string_view source = sources.text(point.where);
    text += fmt::format("  {:>3.0f}%  {}{}{}\n", 100 * static_cast<double>(point.alternatives) / total,
                        point.where.file.empty() ? "(no source line)" : printable(place(point.where)),
                        source.empty() ? "" : "  | ", printable(source));
  }
  return text;
}

std::string advice(const TestResult& test, const TerminalStyle& style) {
  std::string text;
  for (const auto& [option, effect] : adviceFor(test)) text += fmt::format("  {:<19}{}\n", option, effect);
  return text.empty() ? text : fmt::format("\n{}\n{}", paint(style, ink::kBold, "What would help:"), text);
}

}  // namespace

bool wantsColour(int descriptor) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  // mpirun gives each rank a pseudo-terminal, even when its own output goes to a log.
  const bool isTerminal = isatty(descriptor) != 0 && variable("OMPI_COMM_WORLD_SIZE").empty();
  return isTerminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

std::string formatTestResult(const TestResult& test, const std::string& binary, const TerminalStyle& style) {
  std::string text;
  for (const Violation& violation : test.violations) text += formatViolation(violation, binary, style) + '\n';
  text += paint(style, ink::kBold, test.name) + ": " + verdictLines(test.verdict, outcome(test), style);
  if (test.verdict == Verdict::Error) return text;
  text += fmt::format("  under {}\n", coverage(test.settings));
  for (const std::string& sentence : qualifications(test.tally))
    text += fmt::format("  {}\n", printable(sentence));
  if (test.tally.dropped > 0) {
    text += fmt::format("  assume() dropped {}.\n", counted(test.tally.dropped, "execution"));
  }
  if (test.verdict != Verdict::Incomplete && !(test.verdict == Verdict::Bounded && test.spentBudget))
    return text;
  text += estimate(test) + branchPoints(test, style);
  const bool tooLarge = test.estimatedExecutions || !test.branchPoints.empty();
  return tooLarge ? text + advice(test, style) : text;
}

std::string formatSummary(const Result& result, const TerminalStyle& style) {
  if (!result.error.empty()) return verdictLines(Verdict::Error, result.error, style);
  const std::string unmet = result.requiresVerified && overallVerdict(result) == Verdict::Bounded
                                ? "--require verified is not met, because a test is only bounded.\n"
                                : "";
  if (result.tests.size() < 2) return unmet;
  std::map<Verdict, std::size_t> counts;
  for (const TestResult& test : result.tests) ++counts[test.verdict];
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, name(verdict)));
  const std::string tally =
      fmt::format("{} ({})", counted(result.tests.size(), "test"), fmt::join(parts, ", "));
  return '\n' + verdictLines(overallVerdict(result), tally, style) + unmet;
}

std::string terminalReport(const Result& result, const TerminalStyle& style) {
  std::string text;
  for (const TestResult& test : result.tests) text += formatTestResult(test, result.binary, style);
  return text + formatSummary(result, style);
}

}  // namespace heddle
