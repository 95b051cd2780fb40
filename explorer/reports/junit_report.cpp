// JUnit XML as Jenkins, GitLab and the GitHub actions read it. A test fails here exactly when it would
// make `explorer` exit with a status other than 0.
#include <fmt/format.h>

#include "explorer/protocol/names.hpp"
#include "explorer/reports/reports.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/printable.hpp"

namespace heddle {
namespace {

std::string xmlLine(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string xmlLines(std::string_view text) {
  std::string result;
  for (const std::string& line : splitLines(text)) result += xmlLine(line) + '\n';
  return result;
}

class Suite {
 public:
  explicit Suite(const Result& result)
      : result_(result), name_(xmlLine(result.binary.substr(result.binary.rfind('/') + 1))) {}

  void add(const TestResult& test) {
    const std::string report = xmlLines(formatTestResult(test, result_.binary));
    std::string body;
    if (exitCode(test.verdict, result_.requiresVerified) == 0) {
      body = fmt::format("<system-out>{}</system-out>", report);
    } else if (test.verdict == Verdict::Violation && !test.violations.empty()) {
      const Violation& first = test.violations.front();
      const std::string where = place(first.where);
      ++failures_;
      body = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name(first.kind),
                         xmlLine((where.empty() ? "" : where + ": ") + headline(first)), report);
    } else {
      ++errors_;
      body = fmt::format(R"(<error type="{}" message="{}">{}</error>)", name(test.verdict),
                         xmlLine(outcome(test)), report);
    }
    ++tests_;
    seconds_ += test.seconds;
    cases_ += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n", name_,
        xmlLine(test.name), test.seconds, body);
  }

  [[nodiscard]] std::string document() const {
    const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests_,
                                           failures_, errors_, seconds_);
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="heddle" {0}>
  <testsuite name="{1}" {0}>
{2}  </testsuite>
</testsuites>
)",
                       totals, name_, cases_);
  }

 private:
  const Result& result_;
  std::string name_;
  std::string cases_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t errors_ = 0;
  double seconds_ = 0;
};

}  // namespace

std::string junitReport(const Result& result) {
  Suite suite(result);
  for (const TestResult& test : result.tests) suite.add(test);
  if (!result.error.empty())
    suite.add({.name = "explorer", .verdict = Verdict::Error, .error = result.error});
  return suite.document();
}

}  // namespace heddle
