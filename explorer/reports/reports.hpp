// The reports that go to files. Each function returns the file's whole text, as UTF-8.
#pragma once

#include <string>

#include "explorer/protocol/result.hpp"

namespace heddle {

std::string jsonReport(const Result& result);
std::string junitReport(const Result& result);
std::string sarifReport(const Result& result);
std::string htmlReport(const Result& result);

struct ReportFormat {
  const char* name;  ///< Of the option that asks for it.
  const char* help;
  std::string (*render)(const Result& result);
};

/// The command line takes its options from this table.
inline constexpr ReportFormat kReportFormats[] = {
    {"json", "The result as JSON", jsonReport},
    {"junit", "The result as JUnit XML", junitReport},
    {"sarif", "The result as SARIF, with the schedule as a code flow", sarifReport},
    {"html", "One page that steps through each violation", htmlReport},
};

}  // namespace heddle
