// The statement that counts the attempts which a shortened spin leaves out.
#pragma once

#include <algorithm>

#include "explorer/protocol/script.hpp"

namespace heddle {

inline constexpr const char* kRepeatVerb = "repeat";

inline bool hasRepeats(const std::vector<Statement>& statements) {
  return std::ranges::count(statements, kRepeatVerb, &Statement::verb) != 0;
}

}  // namespace heddle
