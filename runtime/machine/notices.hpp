// What a verdict has to say about a test that does something which the model covers only in part.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runtime/vocabulary/frame.hpp"

namespace heddle {

/// In a notice's text, stands for the test's line at which it was first noted.
inline constexpr std::string_view kLinePlaceholder = "{line}";

struct Notice {
  bool bounds = false;  ///< A clean search is then `bounded`. Otherwise it is a caveat of `verified`.
  Backtrace stack;
};

/// Each takes one short sentence, which names the option that covers the matter if there is one.
void noteCaveat(std::string_view text);
void noteBound(std::string_view text);

/// By text. They last for the life of the process.
const std::map<std::string, Notice, std::less<>>& notices();

}  // namespace heddle
