#pragma once

#include <string>

#include "explorer/protocol/result.hpp"

namespace heddle {

/// What the HTML page shows, as JSON: the JSON report, with sentences and source excerpts added.
std::string pageData(const Result& result);

}  // namespace heddle
