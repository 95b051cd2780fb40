// A script's header: `heddle script 1; key: value; ...`, in the comments before the first statement.
#pragma once

#include <string>
#include <string_view>

#include "explorer/protocol/script.hpp"

namespace heddle {

/// `comments` is the top of the file without its comment marks, each line still in its place.
/// Returns a script with no statements.
Script parseHeader(std::string_view comments);

std::string formatHeader(const Script& script);

}  // namespace heddle
