// A script's header: `heddle script 2; key: value; ...`, in the comments before the first statement.
#pragma once

#include <string>
#include <string_view>

#include "explorer/protocol/script.hpp"

namespace heddle {

struct Header {
  Script script;                 ///< With no statements.
  std::uint64_t statements = 0;  ///< How many at least must follow.
};

/// `comments` is the top of the file without its comment marks, each line still in its place.
Header parseHeader(std::string_view comments);

/// With `counts`, it says how many statements follow.
std::string formatHeader(const Script& script, bool counts);

}  // namespace heddle
