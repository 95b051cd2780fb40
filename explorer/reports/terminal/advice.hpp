#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "explorer/protocol/result.hpp"

namespace heddle {

struct Advice {
  std::string_view option;
  std::string effect;
};

/// For a search that was too large: only what would help this test, by what the search has seen of it.
std::vector<Advice> adviceFor(const TestResult& test);

}  // namespace heddle
