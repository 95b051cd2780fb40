#include "explorer/reports/terminal/terminal_report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "explorer/protocol/names.hpp"
#include "explorer/reports/terminal/digest.hpp"
#include "explorer/reports/terminal/paint.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/wording.hpp"

namespace heddle {
namespace {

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

std::string formatTable(const Table& table, const TerminalStyle& style) {
  std::map<std::size_t, std::size_t> widths;
  for (const Table::Row& row : table.rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      widths[column] = std::max(widths[column], row.cells[column].size());
  }
  std::string text = fmt::format("\n{}\n", paint(style, ink::kBold, table.title));
  for (const Table::Row& row : table.rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const bool endsLine = column + 1 == row.cells.size() && row.source.empty();
      text += fmt::format("  {:<{}}", printable(row.cells[column]), endsLine ? 0 : widths[column]);
    }
    text += row.source.empty() ? "\n" : fmt::format("  | {}\n", printable(row.source));
  }
  for (const std::string& remark : table.remarks) text += printable(remark) + '\n';
  return text;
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
  const bool isRepaired = test.orders && test.orders->kind == OrderAdvice::Kind::Strengthen;
  for (const Violation& violation : test.violations) {
    const Violation bare{violation.kind, violation.message, violation.where};
    text += formatViolation(isRepaired ? bare : violation, binary, style) + '\n';
  }
  text += paint(style, ink::kBold, test.name) + ": " + verdictLines(test.verdict, outcome(test), style);
  for (const std::string& remark : remarksOn(test)) text += fmt::format("  {}\n", printable(remark));
  for (const Table& table : tablesOn(test)) text += formatTable(table, style);
  return text;
}

std::string formatSummary(const Result& result, const TerminalStyle& style) {
  if (!result.error.empty()) return verdictLines(Verdict::Error, result.error, style);
  std::string unmet = result.requiresVerified && overallVerdict(result) == Verdict::Bounded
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
