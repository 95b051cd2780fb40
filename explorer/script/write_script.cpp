#include <fmt/format.h>

#include <algorithm>

#include "explorer/script/header.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

/// Comments line up after the longest statement, unless that is longer than this.
constexpr std::size_t kWidestAligned = 48;

std::string formatArgument(const Argument& argument) {
  if (argument.text) return stringLiteral(*argument.text);
  if (!argument.number) return argument.name;
  if (argument.name.empty()) return std::to_string(*argument.number);
  return fmt::format("{}({})", argument.name, *argument.number);
}

/// Pasted into C++, a comment that ended in a backslash would swallow the next statement.
std::string formatComment(std::string_view comment) {
  std::string text = printable(comment);
  text.erase(text.find_last_not_of(' ') + 1);
  return text.ends_with('\\') ? text + " ." : text;
}

}  // namespace

std::string formatStatement(const Statement& statement) {
  std::string arguments;
  for (const Argument& argument : statement.arguments) {
    arguments += (arguments.empty() ? "" : ", ") + formatArgument(argument);
  }
  return fmt::format("sch.{}({});", statement.verb, arguments);
}

std::string formatScript(const Script& script, ScriptUse use) {
  std::size_t width = 0;
  for (const Statement& statement : script.statements) {
    const std::size_t length = formatStatement(statement).size();
    if (length <= kWidestAligned) width = std::max(width, length);
  }
  std::string text = formatHeader(script, use == ScriptUse::kFile);
  for (const Statement& statement : script.statements) {
    const std::string code = formatStatement(statement);
    const std::string comment = formatComment(statement.comment);
    text += comment.empty() ? code + '\n' : fmt::format("{:<{}}  // {}\n", code, width, comment);
  }
  return text;
}

std::size_t countSwitches(const Script& script) {
  const auto isTurn = [](const Statement& statement) { return statement.verb == kTurnVerb; };
  return static_cast<std::size_t>(std::count_if(script.statements.begin(), script.statements.end(), isTurn));
}

}  // namespace heddle
