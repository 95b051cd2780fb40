// The words, numbers, strings and comments that a script's header and statements are made of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

/// Also found in the middle of files that were joined, or given a licence line by a script.
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Reads text whose lines end in LF. Every fault is thrown as a `ScriptError` on the current line.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool atEnd() const { return rest_.empty(); }
  [[nodiscard]] bool atLineEnd() const { return rest_.empty() || rest_.front() == '\n'; }
  [[nodiscard]] bool sees(std::string_view text) const { return rest_.starts_with(text); }
  [[nodiscard]] bool seesDigit() const {
    return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9';
  }
  [[nodiscard]] std::uint32_t line() const { return line_; }

  /// Within the line.
  void skipSpaces();
  void skipSpacesAndLines();
  void skipSpacesAndComments();
  bool accept(std::string_view text);
  /// Up to the first of `stops`, or to the end.
  std::string_view takeUntil(std::string_view stops);

  /// The text between the comment's marks, if one starts here.
  std::optional<std::string_view> comment();
  /// Letters, digits, underscores and any of `extra`. May be empty.
  std::string_view word(std::string_view extra = {});
  std::uint64_t number(std::uint64_t limit);
  /// A string literal, from its opening quote. A line break in it, with its indent, stands for one space.
  std::string string();

  [[noreturn]] void fail(std::string_view cause) const;
  /// "expected WHAT, but found ...".
  [[noreturn]] void failExpecting(std::string_view what) const;

 private:
  std::string_view take(std::size_t length);
  char escape();

  std::string_view rest_;
  std::uint32_t line_ = 1;
};

[[noreturn]] void failAtLine(std::uint32_t line, std::string_view cause);

/// Without the spaces at either end.
std::string_view trimmed(std::string_view text);

}  // namespace heddle
