// The reports that go to files. Each function returns the file's whole text, as UTF-8.
#pragma once

#include <string>

#include "explorer/protocol/result.hpp"

namespace heddle {

std::string jsonReport(const Result& result);
std::string junitReport(const Result& result);
std::string sarifReport(const Result& result);
std::string htmlReport(const Result& result);

}  // namespace heddle
