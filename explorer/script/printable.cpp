#include "explorer/script/printable.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

namespace heddle {
namespace {

bool isHarmless(boost::locale::utf::code_point point) {
  const bool control = point < 0x20 || (point >= 0x7f && point <= 0xa0);
  const bool reordersOrBreaks = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool invalid = point == 0xfffe || point == 0xffff || point > 0x10ffff;
  return !control && !reordersOrBreaks && !invalid;
}

/// The length of the harmless character at the front of `text`, or 0 if there is none.
std::size_t harmlessPrefix(std::string_view text) {
  const char* end = text.data();
  const auto point = boost::locale::utf::utf_traits<char>::decode(end, text.data() + text.size());
  return isHarmless(point) ? static_cast<std::size_t>(end - text.data()) : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = harmlessPrefix(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else if (text.front() == '\t') {
      result += ' ';
    } else if (text.front() == '\n') {
      result += "\\n";
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

std::string stringLiteral(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const char first = text.front();
    const std::size_t length = harmlessPrefix(text);
    if (first == '"' || first == '\\') {
      result += {'\\', first};
    } else if (length == 0 || (first == ' ' && result.back() == ' ')) {
      result += fmt::format("\\{:03o}", static_cast<unsigned char>(first));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result + '"';
}

}  // namespace heddle
