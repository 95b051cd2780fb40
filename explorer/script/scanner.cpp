#include "explorer/script/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "explorer/script/printable.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

constexpr std::size_t kExcerptBytes = 40;
}  // namespace

void failAtLine(std::uint32_t line, std::string_view cause) {
  throw ScriptError(fmt::format("line {}: {}", line, printable(cause)), line);
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

void Scanner::fail(std::string_view cause) const { failAtLine(line_, cause); }

void Scanner::failExpecting(std::string_view what) const {
  if (atLineEnd()) fail(fmt::format("expected {}, but the {} ends", what, atEnd() ? "text" : "line"));
  fail(fmt::format("expected {}, but found '{}'", what,
                   rest_.substr(0, std::min(rest_.find('\n'), kExcerptBytes))));
}

std::string_view Scanner::take(std::size_t length) {
  const std::string_view taken = rest_.substr(0, length);
  rest_.remove_prefix(taken.size());
  line_ += static_cast<std::uint32_t>(std::count(taken.begin(), taken.end(), '\n'));
  return taken;
}

std::string_view Scanner::takeUntil(std::string_view stops) { return take(rest_.find_first_of(stops)); }

bool Scanner::accept(std::string_view text) {
  if (!sees(text)) return false;
  take(text.size());
  return true;
}

void Scanner::skipSpaces() {
  while (accept(" ") || accept("\t") || accept("\f") || accept(kByteOrderMark)) {
  }
}

void Scanner::skipSpacesAndLines() {
  do skipSpaces();
  while (accept("\n"));
}

void Scanner::skipSpacesAndComments() {
  do skipSpacesAndLines();
  while (comment());
}

std::optional<std::string_view> Scanner::comment() {
  if (accept("//")) return takeUntil("\n");
  if (!accept("/*")) return std::nullopt;
  const std::size_t end = rest_.find("*/");
  if (end == std::string_view::npos) fail("this comment has no closing */");
  const std::string_view text = take(end);
  take(2);
  return text;
}

std::string_view Scanner::word(std::string_view extra) {
  const auto belongs = [extra](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           extra.find(c) != std::string_view::npos;
  };
  return take(
      static_cast<std::size_t>(std::find_if_not(rest_.begin(), rest_.end(), belongs) - rest_.begin()));
}

std::uint64_t Scanner::number(std::uint64_t limit) {
  if (!seesDigit()) failExpecting("a whole number, 0 or more");
  const std::string_view written = word("'");
  const std::string_view excerpt = written.substr(0, kExcerptBytes);
  std::string digits(written);
  std::erase(digits, '\'');
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (end != digits.data() + digits.size()) fail(fmt::format("'{}' is not a decimal number", excerpt));
  if (digits.size() > 1 && digits.front() == '0') {
    fail(fmt::format("'{}' would be octal in C++; remove the leading 0", excerpt));
  }
  if (error != std::errc{} || value > limit) fail(fmt::format("{} is above the limit of {}", excerpt, limit));
  return value;
}

char Scanner::escape() {
  constexpr std::string_view kLetters = "\\\"'?nrt";
  constexpr std::string_view kMeanings = "\\\"'?\n\r\t";
  if (const std::size_t index = atEnd() ? std::string_view::npos : kLetters.find(rest_.front());
      index != std::string_view::npos) {
    take(1);
    return kMeanings[index];
  }
  unsigned char value = 0;
  const std::string_view digits = rest_.substr(0, 3);
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 8);
  if (error != std::errc{}) failExpecting(R"(one of \\ \" \n \r \t or an octal byte)");
  take(static_cast<std::size_t>(end - digits.data()));
  return static_cast<char>(value);
}

std::string Scanner::string() {
  const std::uint32_t start = line_;
  take(1);
  std::string text;
  while (!accept("\"")) {
    if (atEnd()) failAtLine(start, "this string has no closing quote");
    if (accept("\\")) {
      text += escape();
      continue;
    }
    std::string_view piece = takeUntil("\"\\\n");
    if (!sees("\n")) {
      text += piece;
      continue;
    }
    text += piece.substr(0, piece.find_last_not_of(" \t") + 1);
    text += ' ';
    skipSpacesAndLines();
  }
  return text;
}

}  // namespace heddle
