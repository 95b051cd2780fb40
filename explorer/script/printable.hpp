#pragma once

#include <string>
#include <string_view>

namespace heddle {

/// Valid UTF-8 on one line, which can neither steer a terminal nor break an XML file. Control characters,
/// marks that reorder text and stray bytes become escapes such as `\n` and `\x1b`; a tab becomes a space.
std::string printable(std::string_view text);

/// A C++ string literal. It has no two spaces in a row, so wrapping a comment that holds it loses nothing.
std::string stringLiteral(std::string_view text);

}  // namespace heddle
