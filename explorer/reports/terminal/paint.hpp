#pragma once

#include <string>
#include <string_view>

#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/script/printable.hpp"

namespace heddle {

/// Parameters of ECMA-48's "select graphic rendition".
namespace ink {
inline constexpr std::string_view kPlain;
inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kFaint = "2";
inline constexpr std::string_view kRed = "1;31";
inline constexpr std::string_view kGreen = "1;32";
inline constexpr std::string_view kYellow = "1;33";
inline constexpr std::string_view kCyan = "36";
}  // namespace ink

/// `text` made printable, and coloured if the style allows.
inline std::string paint(const TerminalStyle& style, std::string_view ink, std::string_view text) {
  if (!style.colour || ink.empty() || text.empty()) return printable(text);
  return "\x1b[" + std::string(ink) + 'm' + printable(text) + "\x1b[0m";
}

}  // namespace heddle
