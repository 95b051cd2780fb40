// Scripts as text. The reader knows the shape of a statement; the engine gives the verbs their meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "explorer/protocol/script.hpp"

namespace heddle {

inline constexpr std::size_t kMaxScriptBytes = std::size_t{64} << 20;
/// Bounds every number in a statement, so each fits a 32-bit integer.
inline constexpr std::uint64_t kMaxScriptNumber = 1'000'000'000;

/// `what()` is a whole message: "line 3: expected ';' ...", with the path in front if there is one.
class ScriptError : public std::runtime_error {
 public:
  ScriptError(const std::string& message, std::uint32_t line) : std::runtime_error(message), line_(line) {}

  /// 0 if the fault is not on one line.
  [[nodiscard]] std::uint32_t line() const { return line_; }

 private:
  std::uint32_t line_;
};

/// Settings that the header leaves out have their defaults. Throws `ScriptError`.
Script parseScript(std::string_view text);
/// Throws `ScriptError`.
Script loadScript(const std::string& path);

/// The header of a file counts the statements, so that a copy that is cut short is refused.
enum class ScriptUse : std::uint8_t { kDisplay, kFile };

/// The header and one line for each statement, with its comment.
std::string formatScript(const Script& script, ScriptUse use = ScriptUse::kDisplay);
/// `sch.verb(arguments);` with neither comment nor newline.
std::string formatStatement(const Statement& statement);

/// The number of `switchContextTo` statements.
std::size_t countSwitches(const Script& script);

}  // namespace heddle
