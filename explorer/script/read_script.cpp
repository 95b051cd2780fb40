#include <fmt/format.h>

#include <system_error>

#include "explorer/script/header.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/script/read_file.hpp"
#include "explorer/script/scanner.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

/// Lines end in LF, and the no-break spaces that text from a web page has are spaces. The writer escapes
/// those that are meant.
std::string normalised(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (Scanner scanner(text); !scanner.atEnd();) {
    result += scanner.takeUntil("\r\xc2");
    if (scanner.accept("\r\n") || scanner.accept("\r")) result += '\n';
    if (scanner.accept("\xc2")) result += scanner.accept("\xa0") ? ' ' : '\xc2';
  }
  return result;
}

/// The comments before the first statement, without their marks.
std::string leadingComments(Scanner& scanner) {
  std::string text;
  for (std::uint32_t line = 1;; line = scanner.line()) {
    scanner.skipSpacesAndLines();
    text.append(scanner.line() - line, '\n');
    const bool block = scanner.sees("/*");
    const auto comment = scanner.comment();
    if (!comment) return text;
    for (Scanner lines(*comment); !lines.atEnd();) {
      if (block) lines.skipSpaces();
      while (lines.accept(block ? "*" : "/")) {
      }
      text += lines.takeUntil("\n");
      text += lines.accept("\n") ? "\n" : "";
    }
  }
}

void expect(Scanner& scanner, std::string_view mark, std::string_view what) {
  if (!scanner.accept(mark)) scanner.failExpecting(what);
  scanner.skipSpacesAndComments();
}

Argument readArgument(Scanner& scanner) {
  Argument argument;
  if (scanner.sees("\"")) {
    argument.text.emplace();
    for (; scanner.sees("\""); scanner.skipSpacesAndComments()) {
      const std::uint32_t line = scanner.line();
      *argument.text += scanner.string();
      if (scanner.line() != line) failAtLine(line, "this string has no closing quote");
    }
    return argument;
  }
  if (scanner.seesDigit()) {
    argument.number = scanner.number(kMaxScriptNumber);
    scanner.skipSpacesAndComments();
    return argument;
  }
  argument.name = scanner.word();
  if (argument.name.empty()) scanner.failExpecting("an argument such as 0, root, steps(2) or \"text\"");
  scanner.skipSpacesAndComments();
  if (scanner.accept("(")) {
    scanner.skipSpacesAndComments();
    argument.number = scanner.number(kMaxScriptNumber);
    scanner.skipSpacesAndComments();
    expect(scanner, ")", "')'");
  }
  return argument;
}

Statement readStatement(Scanner& scanner) {
  Statement statement{.line = scanner.line()};
  expect(scanner, "sch", "a statement such as 'sch.switchContextTo(0);'");
  expect(scanner, ".", "'.' after 'sch'");
  if (!scanner.seesDigit()) statement.verb = scanner.word();
  if (statement.verb.empty()) scanner.failExpecting("a verb such as 'switchContextTo'");
  scanner.skipSpacesAndComments();
  expect(scanner, "(", "'('");
  while (!scanner.sees(")")) {
    if (!statement.arguments.empty()) expect(scanner, ",", "',' or ')'");
    statement.arguments.push_back(readArgument(scanner));
  }
  const std::uint32_t lastLine = scanner.line();
  expect(scanner, ")", "')'");
  if (!scanner.accept(";")) failAtLine(lastLine, "expected ';' after the statement");
  scanner.skipSpaces();
  statement.comment = trimmed(scanner.comment().value_or(""));
  return statement;
}

}  // namespace

Script parseScript(std::string_view text) {
  if (text.size() > kMaxScriptBytes) {
    throw ScriptError(fmt::format("a script may be at most {} MiB long", kMaxScriptBytes >> 20), 0);
  }
  if (text.find('\0') != std::string_view::npos) {
    throw ScriptError("it holds NUL bytes, so it is binary or UTF-16; a script is UTF-8 text", 0);
  }
  const std::string lines = normalised(text);
  Scanner scanner(lines);
  auto [script, promised] = parseHeader(leadingComments(scanner));
  for (; !scanner.atEnd(); scanner.skipSpacesAndComments())
    script.statements.push_back(readStatement(scanner));
  if (script.statements.size() < promised) {
    throw ScriptError(
        fmt::format("it is cut short: {} of its {} statements are there. If you removed some on "
                    "purpose, correct or remove the header's 'statements'",
                    script.statements.size(), promised),
        0);
  }
  return std::move(script);
}

Script loadScript(const std::string& path) {
  const auto failure = [&path](std::string_view cause, std::uint32_t line) {
    return ScriptError(fmt::format("{}: {}", printable(path), cause), line);
  };
  try {
    const std::string text = readFile(path, kMaxScriptBytes);
    Script script = parseScript(text);
    if (script.statements.empty() && (!text.ends_with('\n') || text.ends_with(";\n"))) {
      throw ScriptError("it is cut short: it ends in the middle of its header", 0);
    }
    return script;
  } catch (const std::system_error& error) {
    throw failure(error.code().message(), 0);
  } catch (const ScriptError& error) {
    throw failure(error.what(), error.line());
  }
}

}  // namespace heddle
